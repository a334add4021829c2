#include <gmock/gmock.h>
#include <zlib.h>

#include "test/rule/opened_recording.h"

namespace winnow {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string kT4 = R"({"results": [
{"configuration": {"X": 32, "MODE": "b"}, "times": {"runtimes": [4.0, 2, 1.5]}, "invalidity": "correct"},
{"configuration": {"MODE": "a", "X": 16}, "times": {}, "measurements": [{"value": 7, "name": "time"}]},
{"configuration": {"X": 32, "MODE": "b"}, "times": {"runtimes": [9]}},
{"configuration": {"X": 8, "MODE": "a"}, "invalidity": "compile", "correctness": 0},
{"configuration": {"X": 4, "MODE": "a"}, "times": {"runtimes": [1]}, "correctness": 0},
{"configuration": {"X": 2, "MODE": "a"}, "times": {"runtimes": [1, NaN]}}
], "metadata": {"timeunit": "Microseconds"}})";

const std::string kOpenCache = R"({"device_name": "Card", "kernel_name": "add",
"tune_params_keys": ["X", "ON"], "tune_params": {"X": [1, 2, 3], "ON": [true]},
"cache": {
"1,True": {"X": 1, "ON": true, "time": 0.75, "times": [1, 0.5], "GB/s": NaN},
"2,True": {"X": 2, "ON": true, "time": "InvalidConfig"},
"3,True": {"X": 3, "ON": true, "__error__": "RuntimeFailedConfig"},)";

class Replay : public testing::Test {
 protected:
  Path Save(const std::string& text) const {
    const Path path = folder_.path / "run.json";
    EXPECT_EQ(WriteFile(path, text), OkStatus());
    return path;
  }

  Path SaveGzipped(const std::string& text) const {
    const Path path = folder_.path / "run.json.gz";
    gzFile file = gzopen(path.c_str(), "wb");
    gzputs(file, text.c_str());
    gzclose(file);
    return path;
  }

  static std::string Refusal(const Path& path) {
    Draft draft;
    const Status status = ReadRecording(path, draft);
    EXPECT_TRUE(IsBadInput(status)) << status;
    return Message(status);
  }

  static pb::Outcome Failure(const OpenedRecording& recording, Index config) {
    return recording.Start(config)->RunStage({}).value().failure.value().outcome();
  }

  ScratchFolder folder_;
};

TEST_F(Replay, ReadsT4) {
  for (const Path& path : {Save(kT4), SaveGzipped(kT4)}) {
    const OpenedRecording recording(path);
    EXPECT_EQ(recording.job().problems(0).name(), "run");
    ASSERT_EQ(recording.space().size(), 5);
    EXPECT_EQ(ToString(recording.space().ConfigAt(1)), "X=16 MODE=a");
    EXPECT_THAT(recording.Samples(0), ElementsAre(4000, 2000, 1500));
    EXPECT_THAT(recording.Samples(1), ElementsAre(7000));
    EXPECT_EQ(Failure(recording, 2), pb::COMPILE_ERROR);
    EXPECT_EQ(Failure(recording, 3), pb::WRONG_RESULT);
    EXPECT_EQ(Failure(recording, 4), pb::RUN_ERROR);
  }
}

TEST_F(Replay, ReadsACacheFileHoweverItEnds) {
  const std::string entries = kOpenCache.substr(0, kOpenCache.size() - 1);
  for (const std::string& text :
       {kOpenCache, kOpenCache + "\r\n", entries, entries + "}\n}", entries + " } }\n",
        kOpenCache + "\n\"4,True\": {\"X\": 4, \"O", "\xEF\xBB\xBF" + kOpenCache}) {
    SCOPED_TRACE(text);
    const OpenedRecording recording(Save(text));
    EXPECT_EQ(recording.job().problems(0).name(), "add");
    EXPECT_EQ(recording.placement().device_class.product(), "Card");
    ASSERT_EQ(recording.space().size(), 3);
    EXPECT_EQ(ToString(recording.space().ConfigAt(0)), "X=1 ON=True");
    EXPECT_THAT(recording.Samples(0), ElementsAre(1e6, 0.5e6));
    EXPECT_EQ(Failure(recording, 1), pb::INAPPLICABLE);
    EXPECT_EQ(Failure(recording, 2), pb::RUN_ERROR);
  }
}

TEST_F(Replay, ReadsSortedKeysAndQuotedTimes) {
  const OpenedRecording recording(Save(
      R"({"cache": {"1": {"X": 1, "time": "1.5", "times": ["1", "2"]}}, "tune_params_keys": ["X"]})"));
  EXPECT_THAT(recording.Samples(0), ElementsAre(1e6, 2e6));
}

TEST_F(Replay, ATrialPaysForEachSampleAndNeverRepeatsOne) {
  const OpenedRecording recording(Save(kT4));
  const std::unique_ptr<Trial> trial = recording.Start(0);
  EXPECT_EQ(trial->Time(2, {})->device, Duration(6000));
  EXPECT_THAT(trial->Time(2, {})->samples_ns, ElementsAre(1500));
  const Step nothing = trial->Time(2, {}).value();
  EXPECT_THAT(nothing.samples_ns, ElementsAre());
  EXPECT_EQ(nothing.device, Duration(0));
  EXPECT_FALSE(nothing.failure);
}

TEST_F(Replay, AnotherRecordingIsNeverServedThisOnesResults) {
  const auto key = [&](const std::string& text, Index config) {
    return OpenedRecording(Save(text)).Start(config)->Key();
  };
  std::string other = kT4;
  other.replace(other.find("1.5"), 3, "1.6");
  EXPECT_EQ(key(kT4, 0), key(kT4, 0));
  EXPECT_NE(key(kT4, 0), key(kT4, 1));
  EXPECT_NE(key(kT4, 0), key(other, 0));
}

TEST_F(Replay, SaysWhatIsWrongAndWhere) {
  const std::string first = R"({"results": [{"configuration": {"X": 1}, "invalidity": "compile"},)"
                            "\n";
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "T4 results or a Kernel Tuner cache file"},
           {R"({"ConfigurationSpace": {}})", "records no config"},
           {first + R"({"configuration": {"Y": 1}}]})", "run.json:2: 'Y' is not a parameter"},
           {first + R"({"configuration": {}}]})", "run.json:2: config 2 has no value for 'X'"},
           {first + R"({"configuration": {"X": 2}}]})", "neither a time nor a failure"},
           {first + R"({"invalidity": "odd"}]})", "run.json:2: unknown invalidity 'odd'"},
           {R"({"metadata": {"timeunit": "days"}})", "unknown timeunit 'days'"},
           {kT4 + kT4, "one file at a time"},
           {R"({"results": )" + std::string(100'000, '['), "not the JSON expected"}}) {
    EXPECT_THAT(Refusal(Save(text)), HasSubstr(message));
  }
  EXPECT_THAT(Refusal(folder_.path / "absent.json"), HasSubstr("absent.json"));
}

TEST_F(Replay, RefusesT4CutShortAnywhere) {
  for (size_t size = 0; size < kT4.size(); ++size) {
    EXPECT_THAT(Refusal(Save(kT4.substr(0, size))), HasSubstr("run.json")) << size;
  }
  const Path gzipped = SaveGzipped(kT4);
  resize_file(gzipped, file_size(gzipped) - 4);
  EXPECT_THAT(Refusal(gzipped), HasSubstr("cut short"));
}

}  // namespace
}  // namespace winnow
