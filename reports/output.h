#pragma once

#include <string>

#include "reports/job_view.h"

namespace winnow {

// Gathers a long report's small pieces into large writes.
class Output {
 public:
  explicit Output(const Sink& sink) : sink_(sink) {}

  // What has not been written yet. Append to it.
  std::string& text() { return text_; }

  // Writes it if there is much. Call this after each record.
  Status Spill() { return text_.size() < kPiece ? OkStatus() : Flush(); }

  Status Flush() {
    Status status = text_.empty() ? OkStatus() : sink_(text_);
    text_.clear();
    return status;
  }

 private:
  static constexpr size_t kPiece = 64 << 10;

  const Sink& sink_;
  std::string text_;
};

}  // namespace winnow
