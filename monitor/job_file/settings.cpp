#include "monitor/job_file/settings.hpp"

#include <algorithm>
#include <set>

#include "fdtp/values/limits.hpp"
#include "fdtp/values/text.hpp"
#include "monitor/job_file/spelling.hpp"

namespace p2hp::monitor {
namespace {

constexpr unsigned usual_retries = 2;

/// The key as it would be written beside the setting: as a flag, or in a JobFile.
std::string spelt_like(const Setting& setting, std::string_view key) {
  return setting.origin.starts_with("--") ? find_key(key)->flag() : in_quotes(key);
}

bool is_source(const Setting& setting) {
  return !setting.values.empty() &&
         (setting.key->scope == Key::Scope::source || setting.key->name == "each_from");
}

Step store_all(const Settings& settings, Handling& handling) {
  Step step;
  step.spec.set_retries(usual_retries);
  const auto store = [&](const Setting& setting) {
    if (setting.values.empty()) return;
    step.origins[setting.key->name] = setting.origin;
    blaming(setting.origin, [&] {
      if (setting.key->shape != Key::Shape::command && setting.key->name != "each" &&
          setting.key->name != "input" && setting.values.size() > limits::entries_per_key) {
        throw invalid("there are more than the limit of {}", limits::entries_per_key);
      }
      for (const Value& value : setting.values) {
        setting.key->store(value, {step, step.spec, handling});
      }
      if (!step.spec.command().empty()) check_job_spec(step.spec);
    });
  };
  // With the command first, the check of the whole can follow each key and so find the culprit.
  const Setting* command = find_setting(settings, "command");
  if (command != nullptr) store(*command);
  for (const Setting& setting : settings) {
    if (&setting != command) store(setting);
  }
  return step;
}

/// A step's key replaces the default, but variables add up, and any source replaces any other.
Settings with_defaults(const Settings& own, const Settings& defaults) {
  const bool has_source = std::ranges::any_of(own, is_source);
  const bool is_fed = find_setting(own, "each_from") != nullptr;
  Settings all;
  for (const Setting& usual : defaults) {
    const bool replaced = std::ranges::find(own, usual.key, &Setting::key) != own.end();
    if (replaced && usual.key->shape != Key::Shape::variables) continue;
    if ((has_source && is_source(usual)) || (is_fed && usual.key->name == "sweep")) continue;
    if (usual.key->name != "name") all.push_back(usual);
  }
  all.insert(all.end(), own.begin(), own.end());
  return all;
}

void refuse_together(const Settings& settings, std::string_view key, std::string_view other) {
  const Setting* setting = find_setting(settings, key);
  if (setting == nullptr || find_setting(settings, other) == nullptr) return;
  throw invalid("{} does not go with {}", setting->origin, spelt_like(*setting, other));
}

void check_conflicts(const Settings& settings) {
  const auto first = std::ranges::find_if(settings, is_source);
  for (const Setting& setting : settings) {
    if (!is_source(setting) || &setting == &*first) continue;
    throw invalid("{} and {} both say what the tasks are; keep one of them", setting.origin,
                  spelt_like(setting, first->key->name));
  }
  refuse_together(settings, "sweep", "each_from");
  refuse_together(settings, "sweep", "subtasks");
  refuse_together(settings, "checkpoint", "subtasks");
}

/// Refuses a key that has a meaning in none of the steps that it holds for.
void check_companions(const Settings& given, std::span<const Settings> steps) {
  using Pair = std::pair<std::string_view, std::string_view>;
  for (const auto& [key, companion] :
       {Pair{"hard", "by"}, Pair{"checkpoint_every", "checkpoint"}, Pair{"may_get", "subtasks"},
        Pair{"may_put", "subtasks"}, Pair{"validator", "check"}}) {
    const Setting* setting = find_setting(given, key);
    bool accompanied = false;
    for (const Settings& step : steps) {
      accompanied |= find_setting(step, companion) != nullptr ||
                     (key == "validator" && find_setting(step, "repeatable") != nullptr);
    }
    if (setting == nullptr || accompanied) continue;
    throw invalid("{} means nothing without {}", setting->origin, spelt_like(*setting, companion));
  }
}

std::uint64_t place_of_feeder(const std::string& name, const std::vector<Step>& steps,
                              std::size_t taker) {
  const auto feeder = name.empty() ? steps.end() : std::ranges::find(steps, name, &Step::name);
  if (feeder == steps.end()) {
    std::vector<std::string_view> names;
    for (const Step& step : std::span(steps).first(taker)) names.push_back(step.name);
    const auto meant = name.empty() ? std::nullopt : likely_meant(name, names);
    throw invalid("no step has the name {}{}", in_quotes(name),
                  meant ? "; did you mean " + in_quotes(*meant) + "?" : "");
  }
  const auto place = std::size_t(feeder - steps.begin());
  if (place >= taker) throw invalid("the step {} must come before this one", in_quotes(name));
  if (feeder->spec.outputs().empty() && !feeder->spec.warm()) {
    throw invalid("the step {} declares no \"output\" to take", in_quotes(name));
  }
  return place;
}

void link(std::vector<Step>& steps, std::size_t taker) {
  Step& step = steps[taker];
  if (!step.name.empty() && &*std::ranges::find(steps, step.name, &Step::name) != &step) {
    throw invalid("{}: an earlier step is named {} too", step.origins.at("name"),
                  in_quotes(step.name));
  }
  std::set<std::string> taken;
  const auto add_feed = [&](std::string_view key, const std::string& name) {
    blaming(step.origins.at(key), [&] {
      if (!taken.insert(name).second) throw invalid("{} is taken twice", in_quotes(name));
      wire::Feed& feed = *step.spec.add_feeds();
      feed.set_job(place_of_feeder(name, steps, taker));
      feed.set_each(key == "each_from");
    });
  };
  if (!step.each_from.empty()) add_feed("each_from", step.each_from);
  for (const std::string& name : step.input_from) add_feed("input_from", name);
}

bool has_one_task(const Step& step) {
  return !has_inputs(step.spec) && initial_tasks(step.spec) == 1;
}

/// Refuses now the clashes among a step's shared files that would be certain after hours of work.
void check_shared_names(const std::vector<Step>& steps, const Step& taker) {
  std::set<std::pair<std::string, bool>> names;  // with whether they are not in folders task-N
  for (const std::string& input : taker.inputs) names.emplace(input, true);
  for (const wire::Feed& feed : taker.spec.feeds()) {
    const Step& feeder = steps[feed.job()];
    for (const std::string& output :
         std::set(feeder.spec.outputs().begin(), feeder.spec.outputs().end())) {
      // Without an extension it may be a folder, and folders merge.
      const bool is_one_file =
          output.find_first_of("*?[{") == std::string::npos && fs::path(output).has_extension();
      if (feed.each() || !is_one_file || names.emplace(output, has_one_task(feeder)).second)
        continue;
      throw invalid("{}: the output {} of the step {} has the name of another input; rename one",
                    taker.origins.at("input_from"), in_quotes(output), in_quotes(feeder.name));
    }
  }
}

/// An empty list takes a default back; where there is none, it would run the command once.
void refuse_empty_sources(const Settings& own, const Settings& defaults) {
  for (const Setting& setting : own) {
    if (setting.key->scope != Key::Scope::source || !setting.values.empty()) continue;
    if (find_setting(defaults, setting.key->name) == nullptr)
      throw invalid("{} is empty", setting.origin);
  }
}

/// Fills in what follows from several keys.
void complete(Step& step, const std::string& chain_name) {
  wire::JobSpec& spec = step.spec;
  spec.set_listed(!step.each.empty() || !step.each_line.empty() || !step.fasta.empty() ||
                  !step.each_from.empty() || !step.sweeps.empty());
  if (!spec.listed()) *spec.mutable_array() = step.array;
  for (const Sweep& sweep : step.sweeps) spec.add_parameters(sweep.name());
  std::string name = step.name.empty() ? fs::path(spec.command(0)).filename().string() : step.name;
  if (!chain_name.empty()) name = chain_name + "/" + name;
  spec.set_name(name.substr(0, limits::name_bytes));
}

/// What stands between braces in the command, the variables and the patterns.
std::set<std::string_view> braced_words(const wire::JobSpec& spec) {
  std::set<std::string_view> words;
  for (const Texts* texts :
       {&spec.command(), &spec.environment(), &spec.outputs(), &spec.checkpoints()}) {
    for (const std::string_view text : *texts) {
      for (std::size_t open = text.find('{'); open != text.npos; open = text.find('{', open + 1)) {
        const std::size_t end = text.find_first_of("{}", open + 1);
        if (end != text.npos && text[end] == '}')
          words.insert(text.substr(open + 1, end - open - 1));
      }
    }
  }
  return words;
}

}  // namespace

const Setting* find_setting(const Settings& settings, std::string_view key) {
  const auto found = std::ranges::find_if(settings, [&](const Setting& setting) {
    return setting.key->name == key && !setting.values.empty();
  });
  return found == settings.end() ? nullptr : &*found;
}

JobFile assemble(const Settings& top, const std::vector<Settings>& steps) {
  JobFile job;
  Step defaults = store_all(top, job.handling);
  const std::string chain_name = steps.empty() ? "" : defaults.name;
  check_conflicts(top);
  refuse_empty_sources(top, {});
  std::vector<Settings> merged;
  for (const Settings& own : steps) {
    merged.push_back(with_defaults(own, top));
    job.steps.push_back(store_all(merged.back(), job.handling));
    check_conflicts(merged.back());
    refuse_empty_sources(own, top);
    check_companions(own, {&merged.back(), 1});
  }
  if (steps.empty()) {
    merged.push_back(top);
    job.steps.push_back(std::move(defaults));
  }
  check_companions(top, merged);
  for (std::size_t place = 0; place < job.steps.size(); ++place) {
    link(job.steps, place);
    complete(job.steps[place], chain_name);
    check_shared_names(job.steps, job.steps[place]);
  }
  return job;
}

void apply(const Settings& settings, Handling& handling) {
  store_all(settings, handling);
}

std::vector<std::string> doubts_about(const Step& step) {
  if (!step.spec.listed()) return {};
  const std::set<std::string_view> used = braced_words(step.spec);
  std::vector<std::string> doubts;
  std::vector<std::string_view> known = {"stem"};
  for (const Sweep& sweep : step.sweeps) {
    known.push_back(sweep.name());
    if (used.contains(sweep.name())) continue;
    doubts.push_back(fmt::format("the command never uses {{{}}}, so its values change nothing",
                                 printable(sweep.name())));
  }
  for (const std::string_view word : used) {
    const auto meant = is_parameter_name(word) ? likely_meant(word, known) : std::nullopt;
    if (!meant || *meant == word) continue;
    doubts.push_back(fmt::format("{{{}}} is left as it is; did you mean {{{}}}?", printable(word),
                                 printable(*meant)));
  }
  const bool has_items = !step.each.empty() || !step.each_line.empty() || !step.fasta.empty() ||
                         !step.each_from.empty();
  if (has_items && !used.contains("") && !used.contains("stem")) {
    doubts.emplace_back("the command never uses {}, which stands for each task's file or line");
  }
  if (!has_items && step.array.empty() && used.contains("")) {
    doubts.push_back(fmt::format("{{}} is left as it is; a sweep's value is written {{{}}}",
                                 printable(step.sweeps[0].name())));
  }
  return doubts;
}

}  // namespace p2hp::monitor
