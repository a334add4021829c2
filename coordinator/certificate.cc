#include "coordinator/certificate.h"

#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <memory>

#include "os/random.h"

namespace winnow {
namespace {

constexpr const char* kOwnName = "winnow-coordinator";
constexpr uint64_t kMaxPemBytes = 512 << 10;

template <typename T, typename Free>
auto Own(T* object, Free free) {
  return std::unique_ptr<T, Free>(object, free);
}

auto Reading(const std::string& text) {
  return Own(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free);
}

auto CertificatesIn(const std::string& pem) {
  auto all =
      Own(sk_X509_new_null(), [](STACK_OF(X509) * list) { sk_X509_pop_free(list, X509_free); });
  const auto input = Reading(pem);
  while (X509* one = PEM_read_bio_X509(input.get(), nullptr, nullptr, nullptr)) {
    sk_X509_push(all.get(), one);
  }
  return all;
}

auto KeyIn(const std::string& pem) {
  const auto no_passphrase = [](char*, int, int, void*) { return -1; };
  return Own(PEM_read_bio_PrivateKey(Reading(pem).get(), nullptr, no_passphrase, nullptr),
             EVP_PKEY_free);
}

template <typename Write>
std::string Written(const Write& write) {
  const auto output = Own(BIO_new(BIO_s_mem()), BIO_free);
  write(output.get());
  char* data = nullptr;
  const size_t size = BIO_get_mem_data(output.get(), &data);
  return {data, size};
}

// Only the certificates, since the file may hold a key as well and this goes into access files.
std::string PublicPart(const std::string& pem) {
  const auto all = CertificatesIn(pem);
  return Written([&](BIO* out) {
    for (int i = 0; i < sk_X509_num(all.get()); ++i) {
      PEM_write_bio_X509(out, sk_X509_value(all.get(), i));
    }
  });
}

// A key and its certificate.
StatusOr<std::string> Generate() {
  const auto key = Own(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  const auto owner = Own(X509_new(), X509_free);
  X509* const made = owner.get();
  const auto names = Own(X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name,
                                             fmt::format("DNS:{}", kOwnName).c_str()),
                         X509_EXTENSION_free);
  // Valid at any date, so that a worker with a wrong clock can still connect.
  const bool ok =
      key && made != nullptr && names && X509_set_version(made, X509_VERSION_3) &&
      ASN1_INTEGER_set_uint64(X509_get_serialNumber(made), RandomId()) &&
      ASN1_TIME_set_string_X509(X509_getm_notBefore(made), "19700101000000Z") &&
      ASN1_TIME_set_string_X509(X509_getm_notAfter(made), "99991231235959Z") &&
      X509_NAME_add_entry_by_txt(X509_get_subject_name(made), "CN", MBSTRING_ASC,
                                 reinterpret_cast<const unsigned char*>(kOwnName), -1, -1, 0) &&
      X509_set_issuer_name(made, X509_get_subject_name(made)) &&
      X509_add_ext(made, names.get(), -1) && X509_set_pubkey(made, key.get()) &&
      X509_sign(made, key.get(), EVP_sha256());
  if (!ok) return Broken("OpenSSL cannot make a certificate");
  return Written([&](BIO* out) {
    PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
    PEM_write_bio_X509(out, made);
  });
}

Status Verify(STACK_OF(X509) * chain, const Certificate& certificate) {
  const auto trusted = Own(X509_STORE_new(), X509_STORE_free);
  const auto authorities = CertificatesIn(certificate.authority);
  for (int i = 0; i < sk_X509_num(authorities.get()); ++i) {
    X509_STORE_add_cert(trusted.get(), sk_X509_value(authorities.get(), i));
  }
  if (certificate.authority.empty()) X509_STORE_set_default_paths(trusted.get());
  const auto check = Own(X509_STORE_CTX_new(), X509_STORE_CTX_free);
  X509_STORE_CTX_init(check.get(), trusted.get(), sk_X509_value(chain, 0), chain);
  X509_STORE_CTX_set_purpose(check.get(), X509_PURPOSE_SSL_SERVER);
  X509_VERIFY_PARAM* const expected = X509_STORE_CTX_get0_param(check.get());
  if (X509_VERIFY_PARAM_set1_ip_asc(expected, certificate.server_name.c_str()) != 1) {
    X509_VERIFY_PARAM_set1_host(expected, certificate.server_name.c_str(), 0);
  }
  if (X509_verify_cert(check.get()) == 1) return OkStatus();
  return BadInput(
      "workers that dial {} would not accept this certificate ({}); --advertise must give a name "
      "that it is made out to, and --tls-ca its root authority",
      certificate.server_name,
      X509_verify_cert_error_string(X509_STORE_CTX_get_error(check.get())));
}

}  // namespace

StatusOr<Certificate> OwnCertificate(const Path& directory) {
  const Path path = directory / "identity.pem";
  if (absl::IsNotFound(OpenFile(path, O_RDONLY).status())) {
    ASSIGN_OR_RETURN(const std::string pem, Generate());
    ASSIGN_OR_RETURN(AtomicFile file, AtomicFile::Create(path));
    RETURN_IF_ERROR(file.Write(pem));
    RETURN_IF_ERROR(file.Commit(AtomicFile::Sync::kYes));
  }
  return SiteCertificate(path, path, "", kOwnName);
}

StatusOr<Certificate> SiteCertificate(const Path& chain, const Path& key, const Path& authority,
                                      const std::string& host) {
  const auto read_certificates = [](const Path& path) -> StatusOr<std::string> {
    ASSIGN_OR_RETURN(const std::string text, ReadFile(path, kMaxPemBytes));
    std::string found = PublicPart(text);
    if (found.empty()) return BadInput("{} holds no certificate in PEM", path.string());
    return found;
  };
  Certificate certificate{.server_name = host};
  ASSIGN_OR_RETURN(certificate.chain, read_certificates(chain));
  ASSIGN_OR_RETURN(certificate.key, ReadFile(key, kMaxPemBytes));
  const auto all = CertificatesIn(certificate.chain);
  X509* const leaf = sk_X509_value(all.get(), 0);
  const auto secret = KeyIn(certificate.key);
  if (!secret) return BadInput("{} holds no key in PEM without a passphrase", key.string());
  if (X509_check_private_key(leaf, secret.get()) != 1) {
    return BadInput("{} is not the key of the first certificate in {}", key.string(),
                    chain.string());
  }
  if (!authority.empty()) {
    ASSIGN_OR_RETURN(certificate.authority, read_certificates(authority));
  } else if (X509_self_signed(leaf, 1) == 1) {
    certificate.authority = certificate.chain;
  }
  RETURN_IF_ERROR(At(chain.string(), Verify(all.get(), certificate)));
  return certificate;
}

bool Present(const Certificate& certificate, SSL_CTX& server) {
  const auto chain = CertificatesIn(certificate.chain);
  const auto leaf = Own(sk_X509_shift(chain.get()), X509_free);
  return SSL_CTX_set_min_proto_version(&server, TLS1_2_VERSION) == 1 &&
         SSL_CTX_use_cert_and_key(&server, leaf.get(), KeyIn(certificate.key).get(), chain.get(),
                                  1) == 1;
}

}  // namespace winnow
