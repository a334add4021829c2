#pragma once

#include <functional>
#include <memory>
#include <string>

#include "coordinator/certificate.h"
#include "coordinator/listener.h"

namespace winnow {

// Given a request's Authorization header, the page or why not.
using MetricsSource = std::function<StatusOr<std::string>(std::string_view authorization)>;

// Answers GET /metrics over HTTPS for as long as the result exists. It takes one request at a time,
// of a few kilobytes and seconds at most, so a stranger can delay a scrape and nothing else.
StatusOr<std::unique_ptr<Listener>> ServeMetrics(const HostPort& address,
                                                 const Certificate& certificate,
                                                 MetricsSource source);

}  // namespace winnow
