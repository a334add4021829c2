#include "backends/rocmlir/reports/history.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "reports/csv.h"
#include "reports/html/parts.h"

namespace winnow::rocmlir {
namespace {

constexpr size_t kRunsKept = 10;

using Columns = std::vector<const PerfColumn*>;

bool IsSame(const Measured& a, const Measured& b) {
  return a.date == b.date && std::ranges::equal(a.rates, b.rates, [](double x, double y) {
           return x == y || (std::isnan(x) && std::isnan(y));
         });
}

std::string IdentityPart(const std::string& key) { return absl::AsciiStrToLower(key) + '\n'; }

// One for each row. Conv files have no column for groups, so rows of one run may have the same
// keys; those are told apart by their order.
std::vector<std::string> Identities(const PerfTable& table, const std::vector<std::string>& names) {
  Columns keys;
  for (const std::string& name : names) keys.push_back(table.Find(name));
  const PerfColumn* twin = table.Find("Twin");
  std::map<std::string, int> twins;
  std::vector<std::string> identities;
  for (size_t row = 0; row < table.rows; ++row) {
    std::string identity;
    for (const PerfColumn* key : keys) identity += IdentityPart(key->texts[row]);
    const std::string number =
        twin != nullptr ? twin->texts[row] : std::to_string(twins[identity]++);
    identities.push_back(identity + number);
  }
  return identities;
}

// A problem of any run, under the keys of the latest.
struct Known {
  std::vector<std::string> keys;
  std::string twin;
  std::vector<Measured> runs;
};

class Archive {
 public:
  // The first problems are the table's rows.
  explicit Archive(const PerfTable& now) {
    for (const PerfColumn* key : now.OfKind(PerfColumn::kKey)) names_.push_back(key->name);
    const std::vector<std::string> identities = Identities(now, names_);
    for (size_t row = 0; row < now.rows; ++row) Meet(now, row, identities[row]);
  }

  void Add(const PerfRun& run) {
    std::vector<std::string> shared;
    std::vector<size_t> positions;
    for (size_t at = 0; at < names_.size(); ++at) {
      if (run.table.Find(names_[at]) == nullptr) continue;
      shared.push_back(names_[at]);
      positions.push_back(at);
    }
    std::map<std::string, size_t> by_identity;
    for (size_t place = 0; place < known_.size(); ++place) {
      std::string identity;
      for (const size_t at : positions) identity += IdentityPart(known_[place].keys[at]);
      by_identity.emplace(identity + known_[place].twin, place);
    }
    const std::vector<std::string> identities = Identities(run.table, shared);
    std::vector<Measured> measured = MeasuredIn(run);
    for (size_t row = 0; row < run.table.rows; ++row) {
      const auto [found, added] = by_identity.try_emplace(identities[row], known_.size());
      if (added) Meet(run.table, row, identities[row]);
      std::vector<Measured>& runs = known_[found->second].runs;
      const auto repeats = [&](const Measured& one) { return IsSame(one, measured[row]); };
      if (std::ranges::none_of(runs | std::views::reverse | std::views::take(100), repeats)) {
        runs.push_back(std::move(measured[row]));
      }
    }
  }

  std::vector<Known>& known() { return known_; }

  std::string Describe(const Known& problem) const {
    std::string text;
    for (size_t at = 0; at < names_.size(); ++at) {
      if (!problem.keys[at].empty()) text += fmt::format("{}={} ", names_[at], problem.keys[at]);
    }
    return text;
  }

  std::string CsvText() const {
    std::string text;
    Csv csv(text, "\n");
    csv.Text("Date").Text("Twin");
    for (const std::string& name : names_) csv.Text(name);
    csv.Text("PerfConfig");
    for (const std::string_view name : kRateNames) csv.Text(name);
    csv.EndRow();
    for (const auto& [keys, twin, runs] : known_) {
      for (const Measured& run :
           runs | std::views::drop(runs.size() - std::min(runs.size(), kRunsKept))) {
        csv.Spelled(run.date).Spelled(twin);
        for (const std::string& key : keys) csv.Spelled(key);
        csv.Text(run.config);
        for (const double rate : run.rates) csv.Real(rate);
        csv.EndRow();
      }
    }
    return text;
  }

 private:
  void Meet(const PerfTable& table, size_t row, const std::string& identity) {
    Known& problem = known_.emplace_back(Known{.twin = identity.substr(identity.rfind('\n') + 1)});
    for (const std::string& name : names_) {
      const PerfColumn* key = table.Find(name);
      problem.keys.push_back(key != nullptr ? key->texts[row] : "");
    }
  }

  std::vector<std::string> names_;
  std::vector<Known> known_;
};

}  // namespace

std::vector<Measured> MeasuredIn(const PerfRun& run) {
  const PerfTable& table = run.table;
  const PerfColumn* dates = table.Find("Date");
  const PerfColumn* configs = table.Find("PerfConfig");
  std::vector<Measured> measured(table.rows);
  for (size_t at = 0; at < kRateNames.size(); ++at) {
    const PerfColumn* rates = table.Find(kRateNames[at]);
    if (at == 0 && rates == nullptr) rates = table.Find("TFlops");
    for (size_t row = 0; row < table.rows; ++row) {
      const double rate = rates == nullptr ? NAN : rates->numbers[row];
      measured[row].rates[at] = std::isfinite(rate) && rate > 0 ? rate : NAN;
    }
  }
  for (size_t row = 0; row < table.rows; ++row) {
    measured[row].date = dates == nullptr ? run.date : dates->texts[row];
    if (configs != nullptr) measured[row].config = configs->texts[row];
  }
  return measured;
}

PerfHistory HistoryFromFiles(const PerfRun& now, const std::vector<PerfRun>& earlier) {
  PerfHistory history;
  const std::vector<Measured> tonight = MeasuredIn(now);
  Archive archive(now.table);
  std::string latest;
  for (const PerfRun& run : earlier) {
    const std::vector<Measured> then = MeasuredIn({run.table, now.date});
    if (run.table.operation() != now.table.operation()) {
      history.notes.push_back(fmt::format("{} holds {} problems, so it is not used.",
                                          run.table.path.string(), run.table.operation()));
    } else if (std::ranges::equal(then, tonight, IsSame)) {
      history.notes.push_back(run.table.path.string() + " is this same run, so it is not used.");
    } else {
      archive.Add(run);
    }
  }
  std::vector<Known>& known = archive.known();
  for (size_t at = 0; at < known.size(); ++at) {
    std::vector<Measured>& runs = known[at].runs;
    if (at < tonight.size())
      std::erase_if(runs, [&](const Measured& one) { return IsSame(one, tonight[at]); });
    std::ranges::stable_sort(runs, {}, &Measured::date);
    if (!runs.empty()) latest = std::max(latest, runs.back().date);
    if (at >= tonight.size()) continue;
    history.problems.push_back({runs});
    runs.push_back(tonight[at]);
  }
  for (const Known& problem : known | std::views::drop(tonight.size())) {
    if (problem.runs.back().date == latest) history.lost.push_back(archive.Describe(problem));
  }
  history.csv = archive.CsvText();
  return history;
}

PerfHistory HistoryFromBench(const PerfRun& now, const BenchTable& bench,
                             const std::vector<size_t>& rows) {
  PerfHistory history{.notes = bench.notes};
  const std::vector<Measured> tonight = MeasuredIn(now);
  const bool one_rate = now.table.Find(kRateNames[0]) == nullptr;
  for (size_t row = 0; row < tonight.size(); ++row) {
    const BenchRow& problem = bench.rows.at(rows.at(row));
    PerfHistory::Problem& known = history.problems.emplace_back();
    std::map<uint64_t, Measured> by_job;
    for (size_t column = 0; column < bench.columns.size(); ++column) {
      if (bench.columns[column].role == pb::Contender::BASELINE) continue;
      const size_t at = one_rate ? 0 : bench.columns[column].role;
      const BenchCell& cell = problem.cells[column];
      const double flops =
          problem.flops.value_or(1e3 * tonight[row].rates[at] * cell.time_ns.value_or(NAN));
      known.verdicts[at] = cell.verdict;
      for (const BenchCell::Night& night : cell.history) {
        if (std::to_string(night.job) == bench.job) continue;
        const Measured blank{html::MomentText(1000 * night.unix_s).substr(0, 10),
                             tonight[row].config,
                             {NAN, NAN, NAN}};
        by_job.try_emplace(night.job, blank).first->second.rates[at] = flops / night.time_ns / 1e3;
      }
    }
    for (auto& [job, measured] : by_job) known.earlier.push_back(std::move(measured));
  }
  for (const BenchTable::Lost& lost : bench.lost) history.lost.push_back(lost.problem);
  return history;
}

}  // namespace winnow::rocmlir
