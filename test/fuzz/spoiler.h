#pragma once

#include <google/protobuf/message.h>

#include <string_view>
#include <vector>

namespace winnow::fuzz {

// Gives sensible messages senseless values, which random bytes would seldom get past a parser.
// Each eight bytes of the input are one change: which message, a way to a field, and a value.
class Spoiler {
 public:
  // The changes are shared among so many `turns`.
  Spoiler(std::string_view input, int turns) : input_(input), turns_(turns) {}

  // Makes the changes that are meant for the next message.
  void Spoil(google::protobuf::Message& message);
  // Whether a change is meant for what takes the next message's turn.
  bool Strikes();

 private:
  std::vector<std::string_view> NextChanges();

  const std::string_view input_;
  const int turns_;
  int turn_ = 0;
};

}  // namespace winnow::fuzz
