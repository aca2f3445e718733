#include "files/tasks.hpp"

#include <deque>
#include <set>

#include "base/pipeline.hpp"
#include "format/stanza/stored_stanza.hpp"

namespace cpabe::ops {
namespace {

// A batch ends with the file that reaches one of these. The rows bound a thread's memory, and the
// bytes keep large files apart, which gain nothing from a batch.
constexpr std::size_t files_in_batch = 256, rows_in_batch = 2048;
constexpr std::uint64_t bytes_in_batch = 4 << 20;
// A batch has no fewer at the start, when no rows have been counted yet, nor towards the end.
constexpr std::size_t files_in_short_batch = 16;
// Each file in work takes room on the disk for its whole output.
constexpr std::uint64_t bytes_in_work = 256 << 20;
constexpr std::size_t most_batches_at_once = 16;
// Beside its output, a file has its input, their directory and a look at the old output open.
constexpr unsigned other_descriptors = 3;

std::optional<std::uint64_t> size_of(const Input& input) {
  if (!input.status || input.fault) return 0;
  if (!input.status->is_regular()) return std::nullopt;
  return input.status->size;
}

// Takes the first inputs that have no more than those bytes in all, or else one.
std::span<const Input> take_first(std::span<const Input>& inputs, std::size_t most,
                                  std::uint64_t most_bytes) {
  std::size_t count = 0;
  for (std::uint64_t bytes = 0; count < std::min(inputs.size(), most); ++count) {
    bytes += size_of(inputs[count]).value_or(0);
    if (bytes > most_bytes) break;
  }
  count = std::max<std::size_t>(count, 1);
  return std::exchange(inputs, inputs.subspan(count)).first(count);
}

// Each task does by itself what this leaves undone, and so the error is charged to the right file.
void try_together(std::size_t files, const std::function<void()>& work) {
  try {
    if (files > 1) work();
  } catch (const Error&) {
    return;
  }
}

struct Run {
  const Context& context;
  const FileWork& work;
  FileListener& listener;
  std::size_t threads = 1, most_files = 1;                        // the second is for each batch
  std::atomic<std::size_t> files_by_rows = files_in_short_batch;  // as the last batch suggests
  std::span<const Input> rest = {};
  bool holds_messages = false;
  io::Walker walker = {};
};

class Turn final : public FileInWork {
 public:
  Turn(Run& run, const Input& found) : FileInWork(run.context, found), run_(run) {
    context.on_warning = [this](const Error& warning) {
      say([this, warning] { run_.context.on_warning(warning); });
    };
    context.on_note = [this](const std::string& note) {
      say([this, note] { run_.context.note(note); });
    };
    attempt([&] {
      if (input.fault) throw Error(*input.fault);
      task_ = run_.work.start(*this);
    });
  }

  io::InputFile& open() override {
    if (file_) return *file_;
    file_.emplace(input.root ? run_.walker.locate(*input.root, input.below_root) : input.path);
    const bool typed = !file_->status().is_regular() && os::is_terminal(file_->descriptor());
    file_->observe([this, typed](std::uint64_t count) {
      read_ += count;
      if (!typed) run_.listener.advance(count);
    });
    return *file_;
  }

  UnopenedFile* to_open() { return task_ ? task_->to_open() : nullptr; }
  void plan() { step(&FileTask::plan); }
  std::optional<Recipients::Unfilled> to_fill() { return task_ ? task_->to_fill() : std::nullopt; }
  void write() {
    step([&](FileTask& task) { output_ = task.write(); });
  }
  io::OutputFile* output() const { return output_; }
  void take_name() { step(&FileTask::take_name); }

  void finish() {
    step([&](FileTask& task) {
      if (output_ != nullptr) output_->sync_name();
      task.finish();
    });
    for (const auto& message : held_) message();
    run_.listener.discount(std::max(size_of(input).value_or(0), read_) - read_);
    run_.listener.finished(result);
  }

  // Of the headers that it holds so far.
  std::size_t rows() {
    const UnopenedFile* const file = to_open();
    std::size_t count = file != nullptr ? file->reader.header().contents().rows() : 0;
    for (const auto* const access : {&result.old_access, &result.new_access}) {
      for (const format::Stanza& stanza : *access) count += format::rows_of(stanza);
    }
    return count;
  }

 private:
  void say(std::function<void()> message) {
    run_.holds_messages ? held_.push_back(std::move(message)) : message();
  }

  void step(const std::function<void(FileTask&)>& next) {
    if (task_) attempt([&] { next(*task_); });
  }

  void attempt(const std::function<void()>& action) {
    try {
      action();
    } catch (const Error& error) {
      result.outcome = FileResult::Outcome::failed;
      result.error = error.about(io::InputFile::shown(input.path));
      output_ = nullptr;
      task_.reset();
    }
  }

  Run& run_;
  std::optional<io::InputFile> file_;
  std::uint64_t read_ = 0;
  std::vector<std::function<void()>> held_;
  std::unique_ptr<FileTask> task_;
  io::OutputFile* output_ = nullptr;
};

class Batch final : public Worker {
 public:
  explicit Batch(Run& run) : run_(run) {}

  bool take() override {
    // They shrink towards the end, so that all threads finish together.
    const std::size_t share = std::max(run_.rest.size() / run_.threads, files_in_short_batch);
    unstarted_ = take_first(
        run_.rest, std::min({run_.most_files, run_.files_by_rows.load(), share}), bytes_in_batch);
    return !run_.rest.empty();
  }

  // Rows show only once a file is started or planned. Those past the limit wait for another round.
  void work() override {
    if (started_.empty()) start_some();
    std::size_t rows = 0;
    while (planned_.size() < started_.size() && rows < rows_in_batch) {
      Turn& turn = *planned_.emplace_back(&started_[planned_.size()]);
      turn.plan();
      if (run_.most_files > 1) rows += turn.rows();
    }
    run_.files_by_rows =
        std::max<std::size_t>(rows_in_batch * planned_.size() / std::max<std::size_t>(rows, 1), 1);

    std::vector<Recipients::Unfilled> unfilled;
    for (Turn* const turn : planned_) {
      if (const auto one = turn->to_fill()) unfilled.push_back(*one);
    }
    try_together(unfilled.size(), [&] { Recipients::fill_each(unfilled); });
    for (Turn* const turn : planned_) turn->write();
    io::OutputFile::sync_contents_of(outputs());
  }

  void deliver() override {
    for (; !planned_.empty(); work()) {
      for (Turn* const turn : planned_) turn->take_name();
      io::OutputFile::sync_names_of(outputs());
      for (Turn* const turn : std::exchange(planned_, {})) {
        turn->finish();
        started_.pop_front();
      }
      if (started_.empty() && unstarted_.empty()) return;
    }
  }

 private:
  void start_some() {
    std::vector<UnopenedFile*> unopened;
    for (std::size_t rows = 0; !unstarted_.empty() && rows < rows_in_batch;) {
      Turn& turn = started_.emplace_back(run_, take_first(unstarted_, 1, 0)[0]);
      if (!unstarted_.empty()) rows += turn.rows();
      if (UnopenedFile* const file = turn.to_open()) unopened.push_back(file);
    }
    try_together(unopened.size(), [&] {
      UnopenedFile::open_together(*run_.work.keys, unopened, run_.work.purpose);
    });
  }

  std::vector<io::OutputFile*> outputs() const {
    std::vector<io::OutputFile*> all;
    for (const Turn* const turn : planned_) {
      if (turn->output() != nullptr) all.push_back(turn->output());
    }
    return all;
  }

  Run& run_;
  std::span<const Input> unstarted_;
  std::deque<Turn> started_;
  std::vector<Turn*> planned_;  // the first of those
};

}  // namespace

void for_each_input(const Context& context, std::span<const Input> inputs, const FileWork& work,
                    FileListener& listener) {
  const UseThreads use(context.threads);
  bool serially = work.serially || inputs.size() <= 1;
  std::optional<std::uint64_t> total = 0;
  std::set<os::FileId> seen;
  for (const Input& input : inputs) {
    const auto size = size_of(input);
    total = total && size ? std::optional(*total + *size) : std::nullopt;
    // A file that is named twice must find the first's work done, and pipes may feed one another.
    if (!size || (input.status && !seen.insert(input.status->id).second)) serially = true;
  }
  listener.begin(total);
  const std::size_t at_once = serially ? 1 : io::OutputFile::most_at_once(other_descriptors);
  Run run{context, work, listener};
  if (at_once > 1)
    run.threads = std::min<std::size_t>({at_once, most_batches_at_once, context.threads.limit()});
  if (run.threads > 1)
    os::make_room_for_descriptors(std::min(at_once, inputs.size()) * (other_descriptors + 2));
  while (!inputs.empty()) {
    // A very large file is alone, with threads of its own.
    run.rest = take_first(inputs, inputs.size(), bytes_in_work);
    run.most_files = std::min(
        {files_in_batch, at_once / run.threads, (run.rest.size() + run.threads - 1) / run.threads});
    run.holds_messages = at_once > 1 && run.rest.size() > 1;
    run_pipeline(
        static_cast<unsigned>(run.threads), [&] { return std::make_unique<Batch>(run); },
        Jobs::uneven);
  }
}

}  // namespace cpabe::ops
