#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace winnow {

// SHA-256, the one hash behind every content address and key.
class Digest {
 public:
  Digest();

  // Adds one field. Its length is hashed too, so ("ab", "c") and ("a", "bc") differ.
  Digest& Add(std::string_view field);
  Digest& Add(uint64_t field);
  // Adds the next piece of one long run of bytes; where the pieces are cut does not matter.
  Digest& Append(std::string_view bytes);

  // Each of these ends the digest.
  std::string Hex();
  uint64_t Short();

 private:
  std::string Finish();

  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

}  // namespace winnow
