#pragma once

#include <string>

#include "os/file.h"

struct ssl_ctx_st;

namespace winnow {

// How a coordinator proves who it is. All but the name are in PEM.
struct Certificate {
  std::string key;
  std::string chain;
  std::string authority;  // What others are to trust; if empty, their system's authorities.
  std::string server_name;
};

// The store's own, made the first time. It is self-signed and does not expire: each access file
// trusts it and nothing else, whatever address the coordinator has.
StatusOr<Certificate> OwnCertificate(const Path& directory);

// A site's, refused unless a peer that dials `host` would accept it. `authority` may be empty.
StatusOr<Certificate> SiteCertificate(const Path& chain, const Path& key, const Path& authority,
                                      const std::string& host);

// Makes an OpenSSL server use it.
bool Present(const Certificate& certificate, ssl_ctx_st& server);

}  // namespace winnow
