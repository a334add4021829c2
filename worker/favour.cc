#include "worker/favour.h"

namespace winnow {
namespace {

// With one reply for each slot, this bounds what the coordinator holds.
constexpr size_t kMostReplyBytes = 16 << 20;

class FavourErrand final : public Errand {
 public:
  explicit FavourErrand(std::function<void()> step) : step_(std::move(step)) {}

  Need need() const override { return step_ ? Need::kHost : Need::kDone; }
  void Run(Need /*granted*/, std::stop_token /*stop*/) override { std::exchange(step_, {})(); }

 private:
  std::function<void()> step_;
};

pb::Relayed ReplyTo(const pb::Relayed& request, const Assignment* assignment,
                    const std::stop_token& stop) {
  pb::Relayed reply;
  reply.set_kind(pb::Relayed::RETURNED);
  reply.set_ticket(request.ticket());
  if (assignment == nullptr || stop.stop_requested()) return reply;
  StatusOr<std::string> product = assignment->workload().Help(request.payload(), stop);
  if (stop.stop_requested() || (product.ok() && product->size() > kMostReplyBytes)) return reply;
  if (!product.ok()) {
    assignment->services().log("unfit", {{"job", static_cast<int64_t>(request.job())},
                                         {"reason", Message(product.status())}});
  }
  reply.set_kind(product.ok() ? pb::Relayed::DONE : pb::Relayed::UNFIT);
  reply.set_payload(product.ok() ? *std::move(product) : Message(product.status()));
  return reply;
}

}  // namespace

std::unique_ptr<Errand> Favour(std::shared_ptr<Assignment> assignment, pb::Relayed request,
                               std::stop_token stop, std::function<void(pb::FromWorker)> send) {
  return std::make_unique<FavourErrand>([assignment = std::move(assignment),
                                         request = std::move(request), stop = std::move(stop),
                                         send = std::move(send)] {
    pb::FromWorker message;
    *message.mutable_relayed() = ReplyTo(request, assignment.get(), stop);
    send(std::move(message));
  });
}

}  // namespace winnow
