#include "test/fuzz/spoiler.h"

#include <cmath>

namespace winnow::fuzz {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr size_t kChangeBytes = 8;

constexpr int64_t kIntegers[] = {
    0,         1,        2, 3, 4, 5, 7, 50, -1, -2, 1 << 20, INT32_MAX, INT32_MIN, int64_t{1} << 62,
    INT64_MAX, INT64_MIN};
constexpr double kReals[] = {0, 1, -1, 0.5, 1e308, 1e-320, INFINITY, NAN};
constexpr const char* kTexts[] = {"", "A", "a", "card", "A > 1", "../a", "/", "\n", "\x08\x01"};

template <typename T, size_t kSize>
T Pick(const T (&choices)[kSize], uint8_t choice) {
  return choices[choice % kSize];
}

// Each byte of `way` picks a field: below 128, one of those that are set.
void Change(Message& message, std::string_view way, uint8_t value) {
  const auto& fields = *message.GetReflection();
  const auto& type = *message.GetDescriptor();
  if (way.empty() || type.field_count() == 0) return;
  const uint8_t step = way[0];
  std::vector<const FieldDescriptor*> set;
  fields.ListFields(message, &set);
  const FieldDescriptor* field =
      step < 128 && !set.empty() ? set[step % set.size()] : type.field(step % type.field_count());
  if (value >= 240) return fields.ClearField(&message, field);
  const bool list = field->is_repeated();
  const int size = list ? fields.FieldSize(message, field) : 0;

#define PUT(Type, to) \
  list ? fields.Add##Type(&message, field, to) : fields.Set##Type(&message, field, to)
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return Change(!list ? *fields.MutableMessage(&message, field)
                    : step < 128 && size > 0
                        ? *fields.MutableRepeatedMessage(&message, field, step / 16 % size)
                        : *fields.AddMessage(&message, field),
                    way.substr(1), value);
    case FieldDescriptor::CPPTYPE_INT32:
      return PUT(Int32, static_cast<int32_t>(Pick(kIntegers, value)));
    case FieldDescriptor::CPPTYPE_ENUM:
      return PUT(EnumValue, static_cast<int32_t>(Pick(kIntegers, value)));
    case FieldDescriptor::CPPTYPE_UINT32:
      return PUT(UInt32, Pick(kIntegers, value));
    case FieldDescriptor::CPPTYPE_INT64:
      return PUT(Int64, Pick(kIntegers, value));
    case FieldDescriptor::CPPTYPE_UINT64:
      return PUT(UInt64, Pick(kIntegers, value));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return PUT(Double, Pick(kReals, value));
    case FieldDescriptor::CPPTYPE_BOOL:
      return PUT(Bool, value % 2 == 1);
    case FieldDescriptor::CPPTYPE_STRING:
      return PUT(String, std::string(Pick(kTexts, value)));
    case FieldDescriptor::CPPTYPE_FLOAT:
      return;
  }
#undef PUT
}

}  // namespace

void Spoiler::Spoil(Message& message) {
  for (const std::string_view change : NextChanges()) Change(message, change.substr(2), change[1]);
}

bool Spoiler::Strikes() { return !NextChanges().empty(); }

std::vector<std::string_view> Spoiler::NextChanges() {
  std::vector<std::string_view> changes;
  for (size_t at = 0; at + kChangeBytes <= input_.size(); at += kChangeBytes) {
    if (static_cast<uint8_t>(input_[at]) % turns_ != turn_) continue;
    changes.push_back(input_.substr(at, kChangeBytes));
  }
  ++turn_;
  return changes;
}

}  // namespace winnow::fuzz
