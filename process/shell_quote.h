#pragma once

#include <span>
#include <string>
#include <string_view>

namespace winnow {

// Text that a POSIX shell reads back as exactly this one word, whatever bytes it holds.
std::string ShellQuoteWord(std::string_view word);

// The same for a whole command.
std::string ShellQuote(std::span<const std::string> argv);

}  // namespace winnow
