#include "backends/rocmlir/problem_table.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include "core/suggestion.h"

namespace winnow::rocmlir {
namespace {

using enum Field::Kind;

constexpr Field Type(std::string_view choices) { return {"t", kChoice, nullptr, choices}; }
constexpr Field Off(std::string_view flag, bool Dialect::* only_with = nullptr) {
  return {flag, kBoolean, "false", "", false, only_with};
}
constexpr Field SplitK(const char* fallback) {
  return {"supportsSplitK", kBoolean, fallback, "", false, &Dialect::split_k_key};
}

constexpr Field kGemm[] = {
    Type("f32 f16 bf16 i8 fp8 f4E2M1FN"),
    {"out_datatype", kTypeName},
    {"transA", kBoolean},
    {"transB", kBoolean},
    Off("transO", &Dialect::gemm_trans_o),
    {"g"},
    {"m"},
    {"n"},
    {"k"},
    {"scaledGemm", kSwitch, "false", "", true},
    {"scale_a_dtype", kChoice, "", "f32 f8E8M0FNU", true},
    {"scale_b_dtype", kChoice, "", "f32 f8E8M0FNU", true},
    {"transScaleA", kBoolean, "false", "", true},
    {"transScaleB", kBoolean, "false", "", true},
    SplitK("true"),
};

// clang-format off
constexpr Field kConv[] = {
    {kConvToken, kChoice, nullptr, "conv convfp16 convbfp16 convint8 convfp8 convfp8_fp8"},
    {"F", kChoice, nullptr, "1 2 4"},
    {"f", kFilterLayout}, {"I", kInputLayout}, {"O", kOutputLayout},
    {"n"}, {"c"}, {"H"}, {"W"}, {"k"}, {"y"}, {"x"},
    {"p", kCount}, {"q", kCount}, {"u"}, {"v"}, {"l"}, {"j"},
    {"m", kConstant, "conv"}, {"g"}, {"t", kConstant, "1"},
    SplitK("true"),
};

constexpr Field kAttention[] = {
    Type("i8 f32 f16 bf16"),
    Off("transQ"), Off("transK"), Off("transV"), Off("transO"), Off("causal"), Off("return_lse"),
    {"split_kv", kSize, "1"},
    {"sliding_window_size", kCount, "0", "", true, &Dialect::sliding_window},
    {"sliding_window_look_back", kCount, "", "", true},
    {"current_seq_len", kCounts, "", "", true, &Dialect::sliding_window},
    {"g"}, {"seq_len_q"}, {"seq_len_k"},
    {"num_heads_q", kSize, "1"}, {"num_heads_kv", kSize, "1"},
    {"head_dim_qk"}, {"head_dim_v"},
    Off("with-attn-scale"), Off("with-attn-bias"), Off("transBias", &Dialect::trans_bias),
    SplitK("false"),
};

constexpr Field kGemmGemm[] = {
    Type("f32 f16 bf16"),
    Off("transA"), Off("transB"), Off("transC"), Off("transO"),
    {"g"}, {"m"}, {"k"}, {"n"}, {"gemmO"},
    SplitK("true"),
};

constexpr Field kConvGemm[] = {
    Type("f32 f16 bf16"),
    {"f", kFilterLayout}, {"I", kInputLayout}, Off("transC"), Off("transO"),
    {"n"}, {"c"}, {"H"}, {"W"}, {"k"}, {"y"}, {"x"},
    {"p", kCount}, {"q", kCount}, {"u"}, {"v"}, {"l"}, {"j"}, {"g"}, {"gemmO"},
    SplitK("true"),
};
// clang-format on

// By Operation.
constexpr Grammar kGrammars[] = {
    {"gemm", kGemm,
     "-operation -t -out_datatype --arch --num_cu --num_chiplets -g -m -k -n -transA= -transB= "
     "-transO= TAIL -scaledGemm -scale_a_dtype -scale_b_dtype -transScaleA= -transScaleB=",
     "DataType:t OutDataType:out_datatype Chip:chip numCU:num_cu numChiplets:num_chiplets "
     "TransA:transA TransB:transB TransO:transO G:g M:m K:k N:n ScaledGemm:scaledGemm "
     "ScaleADtype:scale_a_dtype ScaleBDtype:scale_b_dtype TransScaleA:transScaleA "
     "TransScaleB:transScaleB",
     "t out_datatype transA transB transO scaledGemm scale_a_dtype scale_b_dtype transScaleA "
     "transScaleB g m n k supportsSplitK"},
    {"conv", kConv,
     "--operation -t:token --arch --num_cu --num_chiplets --fil_layout:f --in_layout:I "
     "--out_layout:O --batchsize:n --in_channels:c --in_h:H --in_w:W --out_channels:k --fil_h:y "
     "--fil_w:x --dilation_h:l --dilation_w:j --conv_stride_h:u --conv_stride_w:v --padding_h:p "
     "--padding_w:q --groupsize:g TAIL",
     "Direction:direction DataType:token Chip:chip numCU:num_cu numChiplets:num_chiplets "
     "FilterLayout:f InputLayout:I OutputLayout:O N:n C:c H:H W:W K:k Y:y X:x DilationH:l "
     "DilationW:j StrideH:u StrideW:v PaddingH:p PaddingW:q",
     "token F f I O n c H W k y x p q u v l j g supportsSplitK"},
    {"attention", kAttention,
     "-operation -t --arch --num_cu --num_chiplets -g -seq_len_q -seq_len_k -num_heads_q "
     "-num_heads_kv -head_dim_qk -head_dim_v -with-attn-scale= -with-attn-bias= -transBias= "
     "-transQ= -transK= -transV= -transO= -causal= -return_lse= -split_kv= -sliding_window_size= "
     "-sliding_window_look_back= -current_seq_len= TAIL",
     "DataType:t Chip:chip numCU:num_cu numChiplets:num_chiplets TransQ:transQ TransK:transK "
     "TransV:transV TransO:transO Causal:causal ReturnLSE:return_lse SplitKV:split_kv "
     "SlidingWindowSize:sliding_window_size WithAttnScale:with-attn-scale "
     "WithAttnBias:with-attn-bias TransBias:transBias G:g SeqLenQ:seq_len_q SeqLenK:seq_len_k "
     "NumHeadsQ:num_heads_q NumHeadsKV:num_heads_kv HeadDimQK:head_dim_qk HeadDimV:head_dim_v",
     "t transQ transK transV transO causal return_lse split_kv num_heads_q num_heads_kv g "
     "seq_len_q seq_len_k head_dim_qk head_dim_v supportsSplitK",
     "t transQ transK transV transO causal return_lse split_kv sliding_window_size "
     "sliding_window_look_back num_heads_q num_heads_kv g seq_len_q seq_len_k head_dim_qk "
     "head_dim_v with-attn-scale with-attn-bias transBias supportsSplitK"},
    {"gemm_gemm", kGemmGemm,
     "-operation -t --arch --num_cu --num_chiplets -g -m -k -n -gemmO -transA= -transB= -transC= "
     "-transO= TAIL",
     "DataType:t Chip:chip numCU:num_cu numChiplets:num_chiplets TransA:transA TransB:transB "
     "TransC:transC TransO:transO G:g M:m K:k N:n O:gemmO",
     "t transA transB transC transO g m n k gemmO supportsSplitK"},
    {"conv_gemm", kConvGemm,
     "-operation -t --arch --num_cu= --num_chiplets= --fil_layout=:f --in_layout=:I --transC= "
     "--transO= --batchsize=:n --in_channels=:c --in_h=:H --in_w=:W --out_channels=:k --fil_h=:y "
     "--fil_w=:x --dilation_h=:l --dilation_w=:j --conv_stride_h=:u --conv_stride_w=:v "
     "--padding_h=:p --padding_w=:q --groupsize=:g --gemmO= TAIL",
     "DataType:t Chip:chip numCU:num_cu numChiplets:num_chiplets FilterLayout:f InputLayout:I "
     "TransC:transC TransO:transO N:n C:c H:H W:W K:k Y:y X:x DilationH:l DilationW:j StrideH:u "
     "StrideW:v PaddingH:p PaddingW:q O:gemmO",
     "t f I transC transO n c H W k y x p q u v l j g gemmO supportsSplitK"},
};

}  // namespace

std::optional<size_t> Grammar::Find(std::string_view flag) const {
  const auto field = std::ranges::find(fields, flag, &Field::flag);
  if (field == fields.end()) return std::nullopt;
  return field - fields.begin();
}

const Grammar& GrammarOf(Operation operation) { return kGrammars[static_cast<size_t>(operation)]; }

std::string_view Name(Operation operation) { return GrammarOf(operation).name; }

std::vector<std::string> OperationNames(bool with_fusion) {
  std::vector<std::string> names;
  for (const Grammar& grammar : kGrammars) names.emplace_back(grammar.name);
  if (with_fusion) names.emplace_back("fusion");
  return names;
}

StatusOr<Operation> ParseOperation(std::string_view name) {
  const std::string lower = absl::AsciiStrToLower(std::string(name));
  const Grammar* grammar = std::ranges::find(kGrammars, lower, &Grammar::name);
  if (grammar != std::end(kGrammars)) return static_cast<Operation>(grammar - kGrammars);
  return BadInput("there is no operation '{}'; {}", name,
                  Suggestion(name, OperationNames(/*with_fusion=*/false)));
}

std::string_view TypeOfConvToken(std::string_view token) {
  static constexpr std::pair<std::string_view, std::string_view> kTypes[] = {
      {"conv", "f32"},    {"convfp16", "f16"}, {"convbfp16", "bf16"},
      {"convint8", "i8"}, {"convfp8", "fp8"},  {"convfp8_fp8", "fp8_fp8"},
  };
  for (const auto& [word, type] : kTypes) {
    if (word == token) return type;
  }
  return {};
}

std::vector<std::string_view> Words(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n\v\f";
  std::vector<std::string_view> words;
  for (size_t start = text.find_first_not_of(kBlanks); start != std::string_view::npos;) {
    const size_t end = text.find_first_of(kBlanks, start);
    words.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(kBlanks, end);
  }
  return words;
}

}  // namespace winnow::rocmlir
