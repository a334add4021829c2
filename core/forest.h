#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <vector>

namespace winnow {

// Extremely randomised regression trees over points that describe configs. They need no scaling or
// tuning, and cope with cliffs and with parameters that matter only together.
class Forest {
 public:
  using Point = std::vector<uint32_t>;  // Small ordinals, such as positions among values.

  struct Example {
    Point point;
    double value = 0;
  };

  struct Prediction {
    double mean = 0;
    double deviation = 0;  // Among the trees.
  };

  // There must be at least one example. None is kept.
  Forest(std::vector<Example> examples, std::mt19937_64& random);

  Prediction Predict(const Point& point) const;

 private:
  // Whether a parameter's position is in a range. A single position makes the test fit parameters
  // whose values have no order, or whose good values are scattered, like powers of two.
  struct Test {
    uint32_t parameter = 0;
    uint32_t from = 0;
    uint32_t to = 0;

    bool operator()(const Point& point) const { return point[parameter] - from <= to - from; }
  };

  struct Node {
    Test test;
    uint32_t children = 0;  // For those that pass; the next node is for the others. 0 in a leaf.
    double value = 0;
  };

  void Grow(size_t node, std::span<Example> examples, int depth, std::mt19937_64& random);

  std::vector<Node> nodes_;  // The roots come first.
};

}  // namespace winnow
