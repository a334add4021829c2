#include "backends/kernel/arena.h"

#include <algorithm>

#include "backends/kernel/element_type.h"
#include "backends/kernel/elements.h"

namespace winnow {
namespace {

using Access = pb::Kernel::Buffer;
using Contents = pb::ProblemPlan::Contents;

constexpr size_t kGuardBytes = 4096;  // Also every buffer's alignment.

// NaN or huge in every floating type, so that reading a guard shows.
constexpr char kGuard = '\xff';
// No integer is always wrong. If the first poison could pass, the check is made with each.
constexpr uint8_t kIntegerPoison = 0xa5;
constexpr uint8_t kSecondIntegerPoison = 0x5a;

Status Generate(const pb::ProblemPlan::Buffer& buffer, const Contents& contents, const Path& files,
                std::span<char> out) {
  if (contents.has_random()) {
    const Contents::Random& random = contents.random();
    FillRandom(buffer.type(), random.seed(), random.low(), random.high(), out);
    return OkStatus();
  }
  if (contents.has_normal()) {
    FillNormal(buffer.type(), contents.normal().seed(), contents.normal().deviation(), out);
    return OkStatus();
  }
  if (contents.has_sine()) {
    FillSine(buffer.type(), contents.sine(), out);
    return OkStatus();
  }
  if (contents.has_element()) {
    FillWith(contents.element(), out);
    return OkStatus();
  }
  size_t size = 0;
  RETURN_IF_ERROR(ReadPieces(files / contents.file().name(), [&](std::string_view piece) {
    if (size < out.size()) piece.copy(&out[size], out.size() - size);
    size += piece.size();
    return OkStatus();
  }));
  if (size == out.size()) return OkStatus();
  return BadInput("{} has {} bytes, but {} needs {}: {} raw elements of {}", contents.file().name(),
                  size, buffer.name(), out.size(), buffer.elements(),
                  pb::Kernel::Type_Name(buffer.type()));
}

bool IsCompared(const pb::ProblemPlan::Buffer& buffer) {
  return buffer.access() == Access::OUTPUT || buffer.access() == Access::IN_OUT;
}

bool PoisonCouldPass(const pb::ProblemPlan::Buffer& buffer, std::string_view expected) {
  if (buffer.access() != Access::OUTPUT || IsFloating(buffer.type())) return false;
  const std::string poison(expected.size(), static_cast<char>(kIntegerPoison));
  return Compare(buffer.type(), poison, expected, buffer.tolerance()).count < buffer.elements();
}

}  // namespace

StatusOr<std::unique_ptr<BufferArena>> BufferArena::Create(Device& device, pb::ProblemPlan plan,
                                                           const Path& files) {
  std::unique_ptr<BufferArena> arena(new BufferArena(device, std::move(plan)));
  size_t end = kGuardBytes;
  for (const pb::ProblemPlan::Buffer& buffer : arena->plan_.buffers()) {
    const size_t bytes = buffer.elements() * BytesOf(buffer.type());
    arena->buffers_.push_back({.plan = &buffer, .offset = end, .bytes = bytes});
    end += (bytes + 2 * kGuardBytes - 1) / kGuardBytes * kGuardBytes;
  }
  ASSIGN_OR_RETURN(arena->working_, device.Allocate(end * arena->plan_.copies()));
  ASSIGN_OR_RETURN(arena->pristine_, device.Allocate(end));
  ASSIGN_OR_RETURN(arena->image_, HostBytes::Allocate(end));
  const std::span<char> image = arena->image_.span();
  size_t filled = 0;
  for (Buffer& buffer : arena->buffers_) {
    std::ranges::fill(image.subspan(filled, buffer.offset - filled), kGuard);
    filled = buffer.offset + buffer.bytes;
    RETURN_IF_ERROR(Generate(*buffer.plan, buffer.plan->fill(), files,
                             image.subspan(buffer.offset, buffer.bytes)));
    if (!buffer.plan->has_expected()) continue;
    ASSIGN_OR_RETURN(HostBytes expected, HostBytes::Allocate(buffer.bytes));
    RETURN_IF_ERROR(Generate(*buffer.plan, buffer.plan->expected(), files, expected.span()));
    RETURN_IF_ERROR(arena->Expect(buffer, std::move(expected)));
  }
  std::ranges::fill(image.subspan(filled), kGuard);
  RETURN_IF_ERROR(device.Upload(arena->pristine_.get(), arena->image_.view()));
  return arena;
}

char* BufferArena::Address(uint32_t buffer, uint32_t copy) const {
  return working_.get() + copy * bytes() + buffers_[buffer].offset;
}

std::string_view BufferArena::FirstContents(uint32_t buffer) const {
  return image_.view().substr(buffers_[buffer].offset, buffers_[buffer].bytes);
}

uint32_t BufferArena::NextCopy() {
  used_ = std::min(used_ + 1, plan_.copies());
  return std::exchange(next_copy_, (next_copy_ + 1) % plan_.copies());
}

Status BufferArena::RestoreUsed() {
  if (std::exchange(checked_, false) && used_ < plan_.copies()) RETURN_IF_ERROR(Restore(0));
  for (; used_ > 0; --used_) {
    RETURN_IF_ERROR(Restore((next_copy_ + plan_.copies() - used_) % plan_.copies()));
  }
  return OkStatus();
}

Status BufferArena::Restore(uint32_t copy) {
  return device_.Copy(working_.get() + copy * bytes(), pristine_.get(), bytes());
}

Status BufferArena::Expect(Buffer& buffer, HostBytes expected) {
  const Mismatches nans = Compare(buffer.plan->type(), expected.view(), expected.view(), {});
  if (nans.count > 0) {
    return BadInput(
        "the expected {}[{}] is NaN, which no result matches{}", buffer.plan->name(), nans.first,
        plan_.has_reference()
            ? "; if the reference does not write every element, or reads one before writing it, "
              "make the buffer both an input and an output"
            : "");
  }
  needs_second_poison_ |= PoisonCouldPass(*buffer.plan, expected.view());
  buffer.expected = std::move(expected);
  return OkStatus();
}

Status BufferArena::Learn(const Launch& reference) {
  const auto blame = [](const StatusOr<Fault>& fault, std::string_view what) {
    if (!fault.ok() || !*fault) return fault.status();
    return BadInput("the reference {}: {}", what, **fault);
  };
  RETURN_IF_ERROR(device_.Upload(pristine_.get(), image_.view()));
  RETURN_IF_ERROR(LaunchPoisoned(reference, kIntegerPoison));
  RETURN_IF_ERROR(blame(Inspect(), "is wrong"));
  for (Buffer& buffer : buffers_) {
    if (!IsCompared(*buffer.plan)) continue;
    ASSIGN_OR_RETURN(HostBytes expected, HostBytes::Allocate(buffer.bytes));
    RETURN_IF_ERROR(
        Visit(working_.get() + buffer.offset, buffer.bytes,
              [&](size_t at, std::string_view piece) { CopyBytes(piece, &expected.span()[at]); }));
    RETURN_IF_ERROR(Expect(buffer, std::move(expected)));
  }
  if (needs_second_poison_) {
    RETURN_IF_ERROR(LaunchPoisoned(reference, kSecondIntegerPoison));
    RETURN_IF_ERROR(
        blame(Inspect(),
              "does not set all of an output, which must then be both an input and an output"));
  }
  learned_ = true;
  return OkStatus();
}

Status BufferArena::Dump(const Path& directory) const {
  for (uint32_t i = 0; i < buffers_.size(); ++i) {
    RETURN_IF_ERROR(WriteFile(directory / std::to_string(i), FirstContents(i)));
  }
  return OkStatus();
}

Status BufferArena::Adopt(const Path& directory) {
  for (size_t i = 0; i < buffers_.size(); ++i) {
    if (!IsCompared(*buffers_[i].plan)) continue;
    Contents written;
    written.mutable_file()->set_name(std::to_string(i));
    ASSIGN_OR_RETURN(HostBytes expected, HostBytes::Allocate(buffers_[i].bytes));
    RETURN_IF_ERROR(Generate(*buffers_[i].plan, written, directory, expected.span()));
    RETURN_IF_ERROR(Expect(buffers_[i], std::move(expected)));
  }
  learned_ = true;
  return OkStatus();
}

bool BufferArena::expects_anything() const {
  return std::ranges::any_of(buffers_, [](const Buffer& b) { return b.expected.has_value(); });
}

StatusOr<BufferArena::Fault> BufferArena::Check(const Launch& kernel,
                                                const pb::LaunchPlan& launch) {
  for (Buffer& buffer : buffers_) buffer.tolerance = buffer.plan->tolerance();
  for (const pb::LaunchPlan::Argument& argument : launch.arguments()) {
    if (!argument.has_absolute_tolerance()) continue;
    Buffer& buffer = buffers_[argument.buffer()];
    buffer.tolerance.set_absolute(argument.absolute_tolerance());
    needs_second_poison_ |=
        buffer.plan->access() == Access::OUTPUT && !IsFloating(buffer.plan->type());
  }
  ASSIGN_OR_RETURN(Fault fault, CheckOnce(kernel));
  if (!fault) return fault;
  // An earlier kernel's wild write may have reached the device's copy of the first contents.
  ASSIGN_OR_RETURN(const std::optional<size_t> damage, FirstChange(pristine_.get(), 0, bytes()));
  if (!damage) return fault;
  RETURN_IF_ERROR(device_.Upload(pristine_.get(), image_.view()));
  return CheckOnce(kernel);
}

StatusOr<BufferArena::Fault> BufferArena::CheckOnce(const Launch& kernel) {
  RETURN_IF_ERROR(LaunchPoisoned(kernel, kIntegerPoison));
  ASSIGN_OR_RETURN(Fault fault, Inspect());
  if (fault || !needs_second_poison_) return fault;
  RETURN_IF_ERROR(LaunchPoisoned(kernel, kSecondIntegerPoison));
  return Inspect();
}

Status BufferArena::LaunchPoisoned(const Launch& kernel, uint8_t integer_poison) {
  checked_ = true;
  RETURN_IF_ERROR(Restore(0));
  for (const Buffer& buffer : buffers_) {
    if (buffer.plan->access() != Access::OUTPUT || buffer.bytes == 0) continue;
    const pb::Kernel::Type type = buffer.plan->type();
    const uint8_t poison = IsFloating(type) ? NanByte(type) : integer_poison;
    RETURN_IF_ERROR(device_.Fill(working_.get() + buffer.offset, poison, buffer.bytes));
  }
  return kernel();
}

StatusOr<BufferArena::Fault> BufferArena::Inspect() {
  for (const Buffer& buffer : buffers_) {
    const std::string& name = buffer.plan->name();
    const size_t width = BytesOf(buffer.plan->type());
    // Each buffer answers for the nearer half of the guards beside it.
    constexpr size_t kHalf = kGuardBytes / 2;
    ASSIGN_OR_RETURN(auto changed,
                     FirstChange(working_.get(), buffer.offset + buffer.bytes, kHalf));
    if (changed) {
      return fmt::format("it wrote {}[{}], past the end of its {} elements", name,
                         (buffer.bytes + *changed) / width, buffer.plan->elements());
    }
    ASSIGN_OR_RETURN(changed, FirstChange(working_.get(), buffer.offset - kHalf, kHalf));
    if (changed) return fmt::format("it wrote before the start of {}", name);
    if (buffer.plan->access() == Access::INPUT) {
      ASSIGN_OR_RETURN(changed, FirstChange(working_.get(), buffer.offset, buffer.bytes));
      if (changed)
        return fmt::format("it changed {}[{}], which is an input", name, *changed / width);
    }
    ASSIGN_OR_RETURN(Fault fault, InspectOutput(buffer));
    if (fault) return fault;
  }
  return Fault();
}

StatusOr<BufferArena::Fault> BufferArena::InspectOutput(const Buffer& buffer) {
  if (!buffer.expected) return Fault();
  const pb::Kernel::Type type = buffer.plan->type();
  std::string first;
  uint64_t count = 0;
  RETURN_IF_ERROR(
      Visit(working_.get() + buffer.offset, buffer.bytes, [&](size_t at, std::string_view got) {
        const std::string_view expected = buffer.expected->view().substr(at, got.size());
        const Mismatches found = Compare(type, got, expected, buffer.tolerance);
        if (count == 0 && found.count > 0) {
          first = fmt::format(
              "{}[{}] is {}, expected {}", buffer.plan->name(), at / BytesOf(type) + found.first,
              FormatElement(type, got, found.first), FormatElement(type, expected, found.first));
        }
        count += found.count;
      }));
  if (count == 0) return Fault();
  return fmt::format("{} ({} of {} elements differ)", first, count, buffer.plan->elements());
}

// Where, counted from `offset`, the memory first differs from the image.
StatusOr<std::optional<size_t>> BufferArena::FirstChange(const char* memory, size_t offset,
                                                         size_t bytes) {
  std::optional<size_t> change;
  RETURN_IF_ERROR(Visit(memory + offset, bytes, [&](size_t at, std::string_view got) {
    if (change) return;
    change = FirstDifference(got, image_.view().substr(offset + at, got.size()));
    if (change) *change += at;
  }));
  return change;
}

Status BufferArena::Visit(const char* memory, size_t bytes,
                          const std::function<void(size_t at, std::string_view piece)>& each) {
  for (size_t at = 0; at < bytes;) {
    ASSIGN_OR_RETURN(const std::string_view piece, device_.Fetch(memory + at, bytes - at));
    each(at, piece);
    at += piece.size();
  }
  return OkStatus();
}

}  // namespace winnow
