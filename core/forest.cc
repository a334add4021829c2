#include "core/forest.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace winnow {
namespace {

constexpr size_t kTrees = 16;
constexpr int kDeepest = 24;
constexpr int kTestsTried = 4;

}  // namespace

Forest::Forest(std::vector<Example> examples, std::mt19937_64& random) : nodes_(kTrees) {
  for (size_t root = 0; root < kTrees; ++root) Grow(root, examples, 0, random);
}

void Forest::Grow(size_t node, std::span<Example> examples, int depth, std::mt19937_64& random) {
  const auto count = static_cast<double>(examples.size());
  double total = 0;
  for (const Example& example : examples) total += example.value;
  nodes_[node].value = total / count;
  if (examples.size() < 2 || depth == kDeepest) return;

  // Each test is drawn to separate two examples, so neither side is ever empty.
  std::optional<Test> best;
  double best_gain = -1;
  std::vector<uint32_t> differing;
  for (int tried = 0; tried < kTestsTried; ++tried) {
    const size_t first = random() % examples.size();
    const size_t second = (first + 1 + random() % (examples.size() - 1)) % examples.size();
    const Point& a = examples[first].point;
    const Point& b = examples[second].point;
    differing.clear();
    for (uint32_t parameter = 0; parameter < a.size(); ++parameter) {
      if (a[parameter] != b[parameter]) differing.push_back(parameter);
    }
    if (differing.empty()) continue;
    const uint32_t parameter = differing[random() % differing.size()];
    const auto [low, high] = std::minmax(a[parameter], b[parameter]);
    const Test test =
        random() % 2 == 0
            ? Test{parameter, a[parameter], a[parameter]}
            : Test{parameter, 0, low + static_cast<uint32_t>(random() % (high - low))};
    double passed = 0;
    double sum = 0;
    for (const Example& example : examples) {
      const double passes = test(example.point);
      passed += passes;
      sum += passes * example.value;
    }
    const double gain = sum * sum / passed + (total - sum) * (total - sum) / (count - passed);
    if (gain > best_gain) {
      best_gain = gain;
      best = test;
    }
  }
  if (!best) return;

  const auto others = std::ranges::partition(
      examples, [&](const Example& example) { return (*best)(example.point); });
  const size_t children = nodes_.size();
  nodes_.resize(children + 2);
  nodes_[node].test = *best;
  nodes_[node].children = static_cast<uint32_t>(children);
  Grow(children, examples.first(examples.size() - others.size()), depth + 1, random);
  Grow(children + 1, examples.last(others.size()), depth + 1, random);
}

Forest::Prediction Forest::Predict(const Point& point) const {
  double sum = 0;
  double squares = 0;
  for (size_t root = 0; root < kTrees; ++root) {
    const Node* node = &nodes_[root];
    while (node->children != 0) node = &nodes_[node->children + (node->test(point) ? 0 : 1)];
    sum += node->value;
    squares += node->value * node->value;
  }
  const double mean = sum / kTrees;
  return {mean, std::sqrt(std::max(0.0, squares / kTrees - mean * mean))};
}

}  // namespace winnow
