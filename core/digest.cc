#include "core/digest.h"

#include <absl/strings/escaping.h>
#include <openssl/evp.h>

#include <cstring>

namespace winnow {

Digest::Digest() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr);
}

Digest& Digest::Add(std::string_view field) { return Add(uint64_t{field.size()}).Append(field); }

Digest& Digest::Add(uint64_t field) {
  return Append({reinterpret_cast<const char*>(&field), sizeof field});
}

Digest& Digest::Append(std::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
  return *this;
}

std::string Digest::Hex() { return absl::BytesToHexString(Finish()); }

uint64_t Digest::Short() {
  uint64_t head = 0;
  std::memcpy(&head, Finish().data(), sizeof head);
  return head;
}

std::string Digest::Finish() {
  std::string bytes(EVP_MD_CTX_size(context_.get()), '\0');
  EVP_DigestFinal_ex(context_.get(), reinterpret_cast<unsigned char*>(bytes.data()), nullptr);
  return bytes;
}

}  // namespace winnow
