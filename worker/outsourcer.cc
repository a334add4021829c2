#include "worker/outsourcer.h"

namespace winnow {

std::optional<std::string> Outsourcer::Ask(uint64_t job, std::string request, Duration patience,
                                           const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!allowed_.contains(job)) return std::nullopt;
  const uint64_t ticket = ++tickets_;
  const std::optional<pb::Relayed>& awaited = replies_[ticket];
  pb::FromWorker message;
  message.mutable_relayed()->set_job(job);
  message.mutable_relayed()->set_ticket(ticket);
  message.mutable_relayed()->set_payload(std::move(request));
  send_(std::move(message));
  replied_.wait_for(lock, stop, patience, [&] { return awaited.has_value(); });
  std::optional<pb::Relayed> reply = std::move(replies_.extract(ticket).mapped());
  if (!reply || reply->kind() != pb::Relayed::DONE) return std::nullopt;
  return std::move(*reply->mutable_payload());
}

void Outsourcer::Allow(const pb::RemoteSlots& slots) {
  const std::lock_guard lock(mutex_);
  if (slots.slots() > 0) {
    allowed_.insert(slots.job());
  } else {
    allowed_.erase(slots.job());
  }
}

void Outsourcer::Receive(const pb::Relayed& reply) {
  const std::lock_guard lock(mutex_);
  const auto awaited = replies_.find(reply.ticket());
  if (awaited == replies_.end()) return;
  awaited->second = reply;
  replied_.notify_all();
}

void Outsourcer::CutOff() {
  const std::lock_guard lock(mutex_);
  allowed_.clear();
  for (auto& [ticket, reply] : replies_) {
    if (!reply) reply.emplace().set_kind(pb::Relayed::RETURNED);
  }
  replied_.notify_all();
}

}  // namespace winnow
