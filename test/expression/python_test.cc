#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>
#include <string>
#include <vector>

#include "core/expression.h"
#include "core/split_mix.h"
#include "os/file.h"

namespace winnow {
namespace {

// In a pattern, N is a number and L a list. Most operators get no brackets, so that precedence is
// tested too.
class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  std::string Expand(std::string_view pattern, int depth) {
    std::string text;
    for (const char c : pattern) {
      if (c == 'N') {
        text +=
            depth <= 0 || random_.Below(4) == 0 ? Pick(kAtoms) : Expand(Pick(kNumbers), depth - 1);
      } else if (c == 'L') {
        text += Expand(depth <= 0 ? "[N, N]" : Pick(kLists), depth - 1);
      } else {
        text += c;
      }
    }
    return text;
  }

 private:
  // clang-format off
  static constexpr const char* kAtoms[] = {
      "0", "1", "2", "3", "5", "16", "63", "-1", "-7", "a", "a", "b", "b", "x", "t", "False", "0.1",
      "0.5", "-0.0", "3.0", "1e16", "1e-5", "1e300", "0x1F", "1_000", "4294967296",
      "9007199254740993", "9223372036854775807", "(-9223372036854775807 - 1)"};
  static constexpr const char* kNumbers[] = {
      "N + N", "N - N", "N * N", "N / N", "N // N", "N % N", "N ** N", "N << N", "N >> N", "N & N",
      "N | N", "N ^ N", "(N)", "(N) // (N)", "(N) % (N)", "-N", "+N", "~N", "(not N)", "not N",
      "N < N", "N <= N", "N == N", "N != N", "N > N >= N", "N and N", "N or N", "N if N else N",
      "((N) in L)", "((N) not in L)", "((N) in {1, 2, 7})", "(L == L)", "(L < L)", "L[N]", "len(L)",
      "min(L)", "max(N, N, N)", "min(N, N)", "max(N, N)",
      "sum(int(i) % 100 for i in L)", "any(N // i for i in L)",
      "all(i > N for i in L)", "all([N % i for i in L])", "abs(N)", "int(N)", "float(N)", "bool(N)",
      "round(N)", "round(N, 2)", "divmod(N, N)[0]", "pow(N, 3)", "math.pow(N, N)", "math.ceil(N)",
      "math.floor(N)", "math.sqrt(N)", "math.isqrt(N)", "math.log2(N)", "math.exp(N)",
      "math.gcd(a, (N) % 99)", "math.lcm(N, 6)", "len(str(N) + s * 2)", "(str(N) < s)",
      "('1' in str(N))", "float(str(N))", "((N) == s)"};
  static constexpr const char* kLists[] = {
      "[]", "[N, N, N]", "(N,)", "(N, N)", "range((N) % 9)", "range(b, (N) % 20, 3)",
      "range((N) % 9, b, -2)", "(list(L) + [N])", "([N] * 2)", "sorted(L)", "list(reversed(L))",
      "[i * (N) for i in L if i != (N)]", "[a - j for a in L for j in [a, N]]"};
  // clang-format on

  template <size_t kCount>
  const char* Pick(const char* const (&choices)[kCount]) {
    return choices[random_.Below(kCount)];
  }

  SplitMix random_;
};

TEST(Expression, AgreesWithPython) {
  constexpr uint64_t kSeed = 1;
  Generator generator(kSeed);
  std::vector<std::string> texts;
  std::string lines;
  for (int i = 0; i < 10'000; ++i)
    lines += texts.emplace_back(generator.Expand("N", 1 + i % 3)) + '\n';
  const Path path = Path(testing::TempDir()) / fmt::format("expressions-{}", getpid());
  ASSERT_TRUE(WriteFile(path, lines).ok());
  FILE* python = popen(("python3 test/expression/oracle.py " + path.string()).c_str(), "r");

  const Bindings bindings = {
      {"a", int64_t{7}}, {"b", int64_t{-3}}, {"x", 2.5}, {"t", true}, {"s", std::string("f16")}};
  size_t compared = 0;
  size_t values = 0;
  for (char answer[256]; fgets(answer, sizeof answer, python) != nullptr; ++compared) {
    const auto expression = Expression::Parse(texts.at(compared));
    const auto value = expression.ok() ? expression->Evaluate(bindings) : expression.status();
    EXPECT_EQ((value.ok() ? ToString(*value) : "error") + '\n', answer)
        << texts[compared] << "\n"
        << value.status() << "\nseed " << kSeed;
    values += value.ok() ? 1 : 0;
  }
  EXPECT_EQ(pclose(python), 0);
  remove(path);
  EXPECT_EQ(compared, texts.size());
  EXPECT_GT(values, texts.size() / 2);
}

}  // namespace
}  // namespace winnow
