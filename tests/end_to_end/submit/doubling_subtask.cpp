#include <p2hp/sub_api.hpp>

int main() {
  return p2hp::serve([](p2hp::Subtask& task) {
    const std::string input(task.input());
    return std::to_string(task.index()) + ":" + input + input + "\n";
  });
}
