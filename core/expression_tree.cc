#include "core/expression_tree.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <numbers>
#include <optional>
#include <utility>

#include "core/expression_tokens.h"
#include "core/suggestion.h"

namespace winnow::expression {
namespace {

using enum Operator;

constexpr size_t kMaxLength = 256 << 10;
constexpr int kMaxNesting = 60;
constexpr uint32_t kMaxHeight = 400;
constexpr std::string_view kMath = "math.";

// From the loosest to the tightest.
constexpr std::pair<Operator, int> kPrecedence[] = {
    {kBitOr, 1},    {kBitXor, 2},   {kBitAnd, 3}, {kShiftLeft, 4},   {kShiftRight, 4}, {kAdd, 5},
    {kSubtract, 5}, {kMultiply, 6}, {kDivide, 6}, {kFloorDivide, 6}, {kModulo, 6}};

constexpr std::pair<std::string_view, std::string_view> kRemedies[] = {
    {"&&", "write 'and'"},
    {"||", "write 'or'"},
    {"!", "write 'not'"},
    {"=", "write '==' to compare"},
    {"is", "write '=='"},
    {"?", "write 'A if CONDITION else B'"},
    {":", "there are no slices"},
    {".", "there are no attributes or methods"},
    {"{", "use a list, or a name with no braces around it"}};

// Recursive descent. After the first error every token is the end, so the descent unwinds by
// itself.
class Parser {
 public:
  Parser(Tree& tree, std::vector<Token> tokens) : tree_(tree), tokens_(std::move(tokens)) {}

  Status Run() {
    tree_.root = Items(Node::kTuple, "");
    if (next().kind != Token::kEnd) Unexpected();
    std::vector<uint32_t> loops;
    if (status_.ok()) Resolve(tree_.root, loops);
    return status_;
  }

 private:
  const Token& next() const { return status_.ok() ? tokens_[position_] : tokens_.back(); }
  bool Sees(std::string_view symbol) const { return next().text == symbol; }
  bool Takes(std::string_view symbol) { return Sees(symbol) && ++position_ > 0; }
  void Expect(std::string_view symbol) {
    if (!Takes(symbol)) Unexpected(fmt::format("expected '{}'", symbol));
  }
  Node Fail(const Status& status) {
    status_.Update(status);
    return {};
  }
  Node Unexpected(std::string_view remedy = "") {
    for (const auto& [symbol, better] : kRemedies) remedy = Sees(symbol) ? better : remedy;
    const std::string_view separator = remedy.empty() ? "" : "; ";
    if (next().kind == Token::kEnd)
      return Fail(BadInput("it ends too soon{}{}", separator, remedy));
    return Fail(BadInput("unexpected '{:.40}' at column {}{}{}", next().text,
                         next().text.data() - tree_.text.data() + 1, separator, remedy));
  }

  void Add(Node& parent, Node child) {
    if (child.height > kMaxHeight + 1) {  // The innermost value is no operation.
      child = Fail(BadInput("it has over {} operations inside one another", kMaxHeight));
    }
    parent.height = std::max(parent.height, child.height + 1);
    parent.weight += child.weight;
    parent.children.push_back(std::move(child));
  }
  template <typename... Nodes>
  Node Make(Node parent, Nodes... children) {
    (Add(parent, std::move(children)), ...);
    return parent;
  }
  // Every cycle of calls passes through here.
  Node Nested(Node (Parser::*parse)()) {
    if (nesting_ > kMaxNesting) return Fail(BadInput("it is nested over {} deep", kMaxNesting));
    ++nesting_;
    Node node = (this->*parse)();
    --nesting_;
    return node;
  }

  // A comprehension, or items with commas between them, up to `closer`, which is not taken.
  Node Items(Node::Kind kind, std::string_view closer) {
    Node list{kind};
    while (!Sees(closer) && status_.ok()) {
      Node item = Nested(&Parser::Choice);
      if (list.children.empty() && Sees("for")) {
        Node comprehension = Make({Node::kComprehension}, Clauses(std::move(item)));
        return kind == Node::kCall ? Make({kind}, Generator(std::move(comprehension)))
                                   : comprehension;
      }
      if (list.children.empty() && kind == Node::kTuple && !Sees(",")) return item;
      Add(list, std::move(item));
      if (!Takes(",")) break;
    }
    return list;
  }

  // Marks a comprehension that Call may make stop early.
  static Node Generator(Node comprehension) {
    comprehension.number = 1;
    return comprehension;
  }

  Node Clauses(Node item) {
    std::vector<Node> clauses;
    while (Sees("for") || Sees("if")) {
      Node clause{Takes("if") ? Node::kFilter : Node::kLoop};
      if (Takes("for")) {
        if (next().kind != Token::kName) return Unexpected("expected one name");
        clause.number = position_++;
        Expect("in");
      }
      clauses.push_back(Make(std::move(clause), Nested(&Parser::Or)));
    }
    for (; !clauses.empty(); clauses.pop_back()) {
      item = Make(std::move(clauses.back()), std::move(item));
    }
    return item;
  }

  Node Choice() {
    Node then = Or();
    if (!Takes("if")) return then;
    Node condition = Or();
    Expect("else");
    return Make({Node::kChoice}, std::move(condition), std::move(then), Nested(&Parser::Choice));
  }

  Node Joined(Node::Kind kind, std::string_view word, Node (Parser::*parse)()) {
    Node first = (this->*parse)();
    if (!Sees(word)) return first;
    Node all = Make({kind}, std::move(first));
    while (Takes(word)) Add(all, (this->*parse)());
    return all;
  }
  Node Or() { return Joined(Node::kOr, "or", &Parser::And); }
  Node And() { return Joined(Node::kAnd, "and", &Parser::Not); }
  Node Not() { return Takes("not") ? Make({Node::kNot}, Nested(&Parser::Not)) : Comparison(); }

  std::optional<Operator> TakeComparison() {
    if (Takes("not")) {
      Expect("in");
      return kNotIn;
    }
    for (Operator op : {kEqual, kNotEqual, kLess, kLessOrEqual, kGreater, kGreaterOrEqual, kIn}) {
      if (Takes(Symbol(op))) return op;
    }
    return {};
  }

  Node Comparison() {
    Node chain = Make({Node::kChain}, Arithmetic(1));
    while (const std::optional<Operator> op = TakeComparison()) {
      // Only after "in" does a set mean the same as a list.
      Node operand = *op >= kIn && Takes("{") ? Closed(Node::kList, "}") : Arithmetic(1);
      operand.link = chain.op = *op;
      Add(chain, std::move(operand));
    }
    if (chain.children.size() == 1) return std::move(chain.children[0]);
    if (chain.children.size() == 2) chain.kind = Node::kBinary;
    return chain;
  }

  Node Arithmetic(int loosest) {
    Node left = Unary();
    while (true) {
      const auto* found = std::ranges::find_if(kPrecedence, [&](const auto& entry) {
        return entry.second >= loosest && Sees(Symbol(entry.first));
      });
      if (found == std::end(kPrecedence)) return left;
      ++position_;
      left = Make({Node::kBinary, found->first}, std::move(left), Arithmetic(found->second + 1));
    }
  }

  Node Unary() {
    if (Takes("-")) return Make({Node::kNegate}, Nested(&Parser::Unary));
    if (Takes("+")) return Make({Node::kPlus}, Nested(&Parser::Unary));
    if (Takes("~")) return Make({Node::kInvert}, Nested(&Parser::Unary));
    Node base = Atom();
    while (Takes("[")) {
      base = Make({Node::kBinary, kIndex}, std::move(base), Nested(&Parser::Choice));
      Expect("]");
    }
    if (!Takes("**")) return base;
    return Make({Node::kBinary, kPower}, std::move(base), Nested(&Parser::Unary));
  }

  Node Closed(Node::Kind kind, std::string_view closer) {
    Node node = Items(kind, closer);
    Expect(closer);
    return node;
  }

  Node Atom() {
    if (Takes("(")) return Closed(Node::kTuple, ")");
    if (Takes("[")) return Closed(Node::kList, "]");
    const Token& token = next();
    if (token.kind != Token::kLiteral && token.kind != Token::kName) return Unexpected();
    const uint32_t start = position_++;
    if (token.kind == Token::kLiteral) {
      const auto* text = std::get_if<std::string>(&token.value);
      return {.constant = text != nullptr ? Object::Text(tree_.literals.emplace_front(*text))
                                          : Object::Of(token.value)};
    }
    if (token.text == "math" && Takes(".")) {
      if (Takes("pi")) return {.constant = Object::Real(std::numbers::pi)};
      if (Takes("e")) return {.constant = Object::Real(std::numbers::e)};
      if (next().kind != Token::kName) return Unexpected();
      return Call(std::string(kMath).append(tokens_[position_++].text));
    }
    return Sees("(") ? Call(std::string(token.text)) : Node{.kind = Node::kName, .number = start};
  }

  Node Call(const std::string& name) {
    const auto function = std::ranges::find_if(Functions(), [&](const Function& candidate) {
      return candidate.name == name ||
             (candidate.name.starts_with(kMath) && candidate.name.substr(kMath.size()) == name);
    });
    if (function == Functions().end()) {
      std::vector<std::string> known;
      for (const Function& other : Functions()) {
        known.emplace_back(other.name.substr(other.name.find('.') + 1));
      }
      return Fail(BadInput("unknown function '{:.40}'; {}", name,
                           Suggestion(name.substr(name.find('.') + 1), known)));
    }
    Expect("(");
    Node call = Closed(Node::kCall, ")");
    call.function = &*function;
    const size_t count = call.children.size();
    if (count < function->least || count > function->most) {
      return Fail(BadInput("{}() does not take {} argument{}", name, count, count == 1 ? "" : "s"));
    }
    if (name == "any" || name == "all") {
      Node& items = call.children[0];
      const bool lazy = items.kind == Node::kComprehension && items.number == 1;
      if (lazy) items.constant = Object::Flag(name == "any");
    }
    return call;
  }

  // Until now `number` was the position of a name's token, since an item comes before the loop
  // that binds its names. `loops` has those of the enclosing loops.
  void Resolve(Node& node, std::vector<uint32_t>& loops) {
    if (node.kind == Node::kLoop) {
      Resolve(node.children[0], loops);
      loops.push_back(std::exchange(node.number, loops.size()));
      Resolve(node.children[1], loops);
      loops.pop_back();
    } else if (node.kind == Node::kName) {
      const std::string_view name = tokens_[node.number].text;
      for (size_t i = loops.size(); i-- > 0;) {
        if (tokens_[loops[i]].text != name) continue;
        node.kind = Node::kLocal;
        node.number = i;
        return;
      }
      const auto [slot, added] = slots_.try_emplace(std::string(name), tree_.names.size());
      if (added) tree_.names.emplace_back(name);
      node.number = slot->second;
    } else {
      for (Node& child : node.children) Resolve(child, loops);
    }
  }

  Tree& tree_;
  const std::vector<Token> tokens_;
  uint32_t position_ = 0;
  int nesting_ = 0;
  absl::flat_hash_map<std::string, uint32_t> slots_;
  Status status_;
};

}  // namespace

StatusOr<std::shared_ptr<const Tree>> Parse(std::string_view text) {
  if (text.size() > kMaxLength) return BadInput("it is over {} KiB long", kMaxLength >> 10);
  auto tree = std::make_shared<Tree>();
  tree->text = text;
  ASSIGN_OR_RETURN(std::vector<Token> tokens, Tokenize(tree->text));
  if (tokens.size() == 1) return BadInput("the expression is empty");
  RETURN_IF_ERROR(Parser(*tree, std::move(tokens)).Run());
  return tree;
}

}  // namespace winnow::expression
