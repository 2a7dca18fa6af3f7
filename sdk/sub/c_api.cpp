#include <p2hp/sub_api.h>

#include <p2hp/sub_api.hpp>

#include <cstdio>
#include <map>

using p2hp::Error;
using p2hp::ErrorCode;

struct p2hp_subtask {  // NOLINT(readability-identifier-naming): C's
  p2hp::Subtask& own;
  std::optional<std::string> output{};
  std::string error{};
  std::string fetched{};
  std::map<std::string, std::string> paths{};
};

namespace {

int status_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid:
      return P2HP_INVALID;
    case ErrorCode::not_found:
      return P2HP_NOT_FOUND;
    case ErrorCode::denied:
      return P2HP_DENIED;
    case ErrorCode::unavailable:
      return P2HP_UNAVAILABLE;
    default:
      return P2HP_FAILED;
  }
}

/// No exception may unwind through the caller's frames.
int attempt(p2hp_subtask* task, const auto& call) noexcept {
  if (task == nullptr) return P2HP_INVALID;
  try {
    call();
    return P2HP_OK;
  } catch (const Error& error) {
    return p2hp_fail(task, status_of(error.code()), error.what());
  } catch (const std::exception& error) {
    return p2hp_fail(task, P2HP_FAILED, error.what());
  }
}

template <typename Pointee>
Pointee* required(Pointee* pointer) {
  if (pointer == nullptr) throw Error(ErrorCode::invalid, "a call of SubAPI was given NULL");
  return pointer;
}

std::string_view bytes_at(const void* start, size_t size) {
  return size == 0 ? "" : std::string_view(static_cast<const char*>(required(start)), size);
}

void hand_over(std::string_view bytes, const char** start, size_t* size) {
  *required(start) = bytes.data();
  if (size != nullptr) *size = bytes.size();
}

template <typename Value>
Value found(std::optional<Value> value, const char* otherwise) {
  if (!value) throw Error(ErrorCode::not_found, otherwise);
  return std::move(*value);
}

std::string answer(p2hp::Subtask& own, p2hp_handler handler, void* context) {
  p2hp_subtask task{own};
  const int status = handler(&task, context);
  if (status == P2HP_OK && task.output) return std::move(*task.output);
  // Such as when a foreign function interface has swallowed its language's exception.
  if (status == P2HP_OK || task.error.empty()) {
    task.error = task.output ? "the handler has returned the status " + std::to_string(status)
                             : "the handler has returned without calling p2hp_answer";
  }
  if (status == P2HP_INVALID || status == P2HP_DENIED) throw p2hp::PermanentFailure(task.error);
  throw Error(ErrorCode::failed, task.error);
}

}  // namespace

int p2hp_serve(p2hp_handler handler, void* context) {
  try {
    required(handler);
    return p2hp::serve([&](p2hp::Subtask& task) { return answer(task, handler, context); });
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}

uint64_t p2hp_index(const p2hp_subtask* task) {
  return task->own.index();
}

const char* p2hp_input(const p2hp_subtask* task, size_t* size) {
  if (size != nullptr) *size = task->own.input().size();
  return task->own.input().data();
}

int p2hp_answer(p2hp_subtask* task, const void* output, size_t size) {
  return attempt(task, [&] { task->output = std::string(bytes_at(output, size)); });
}

int p2hp_fail(p2hp_subtask* task, int status, const char* why) {
  if (task != nullptr) task->error = why == nullptr ? "" : why;
  return status == P2HP_OK ? P2HP_FAILED : status;
}

const char* p2hp_error(const p2hp_subtask* task) {
  return task->error.c_str();
}

int p2hp_shared(p2hp_subtask* task, const char* name, const char** value, size_t* size) {
  return attempt(task, [&] { hand_over(task->own.shared(required(name)), value, size); });
}

int p2hp_file(p2hp_subtask* task, const char* name, const char** path) {
  return attempt(task, [&] {
    const std::string place = task->own.file(required(name));
    hand_over(task->paths.try_emplace(name, place).first->second, path, nullptr);
  });
}

int p2hp_output_file(p2hp_subtask* task, const char* name, const char* path) {
  return attempt(task, [&] { task->own.output_file(required(name), required(path)); });
}

int p2hp_get(p2hp_subtask* task, const char* name, const char** value, size_t* size) {
  return attempt(task,
                 [&] { hand_over(task->fetched = task->own.get(required(name)), value, size); });
}

int p2hp_put(p2hp_subtask* task, const char* name, const void* value, size_t size) {
  return attempt(task, [&] { task->own.put(required(name), bytes_at(value, size)); });
}

int p2hp_table_put(p2hp_subtask* task, const char* key, const void* value, size_t size) {
  return attempt(task, [&] { task->own.table().put(required(key), bytes_at(value, size)); });
}

int p2hp_table_add(p2hp_subtask* task, const char* key, const void* value, size_t size) {
  return attempt(task, [&] { task->own.table().add(required(key), bytes_at(value, size)); });
}

int p2hp_table_get(p2hp_subtask* task, const char* key, const char** value, size_t* size) {
  return attempt(task, [&] {
    task->fetched = found(task->own.table().get(required(key)), "the key has no value");
    hand_over(task->fetched, value, size);
  });
}

int p2hp_table_take(p2hp_subtask* task, const char* key, double seconds, const char** value,
                    size_t* size) {
  return attempt(task, [&] {
    const auto longest = seconds < 0 ? p2hp::Table::for_ever : p2hp::Table::Time(seconds);
    task->fetched = found(task->own.table().take(required(key), longest), "no value has come");
    hand_over(task->fetched, value, size);
  });
}

int p2hp_table_remove(p2hp_subtask* task, const char* key) {
  return attempt(task, [&] { task->own.table().remove(required(key)); });
}

int p2hp_progress(p2hp_subtask* task, double fraction) {
  return attempt(task, [&] { task->own.progress(fraction); });
}

int p2hp_time_remaining(p2hp_subtask* task, double* seconds) {
  return attempt(task, [&] {
    const auto left = found(task->own.time_remaining(), "it has no time limit and no deadline");
    *required(seconds) = std::chrono::duration<double>(left).count();
  });
}

int p2hp_checkpoint(p2hp_subtask* task, const void* state, size_t size) {
  return attempt(task, [&] { task->own.checkpoint(bytes_at(state, size)); });
}

int p2hp_resumed(p2hp_subtask* task, const char** state, size_t* size) {
  return attempt(task, [&] {
    hand_over(found(task->own.resumed(), "no earlier attempt has saved a state"), state, size);
  });
}
