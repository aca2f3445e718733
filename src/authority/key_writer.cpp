#include "authority/key_writer.hpp"

#include "authority/passphrase_list.hpp"
#include "base/pipeline.hpp"
#include "base/threads.hpp"
#include "files/output.hpp"
#include "format/keys/key_files.hpp"

namespace cpabe::authority {

SecretBytes KeyOrder::make(format::KeyMaker& maker, const format::SecretKey& master) const {
  format::SecretKey key = maker.issue(holder);
  if (passphrase) key.protect(*passphrase);
  if (!request) return write_secret_key(key);
  const std::string sealed = write_sealed_key(key, *request, master.signing_seed());
  return {sealed.begin(), sealed.end()};
}

format::SealedKey load_sealed_key(const std::string& path) {
  io::InputFile file(path);
  io::Lookahead source(file);
  return format::read_sealed_key(text_of(format::read_document(source).text));
}

void generate_passphrases(const std::string& list, std::span<KeyFile> files) {
  std::vector<ListedPassphrase> listed;
  for (KeyFile& file : files) {
    KeyOrder& order = file.order;
    if (order.request) continue;
    listed.push_back({order.holder, order.passphrase.emplace(format::Passphrase::generate())});
  }
  if (!listed.empty()) store_passphrases(list, listed);
}

// One thread's keys, which share their syncs.
class KeyWriter::Group final : public Worker {
 public:
  struct Queue {
    std::span<const KeyFile> files;
    const OnWritten& on_written;
    std::size_t group_size, taken = 0;
  };

  Group(const KeyWriter& writer, format::KeyMaker& maker, Queue& queue)
      : writer_(writer), maker_(maker), queue_(queue) {}

  bool take() override {
    first_ = queue_.taken;
    end_ = queue_.taken = std::min(first_ + queue_.group_size, queue_.files.size());
    return end_ < queue_.files.size();
  }

  void work() override {
    opened_.clear();
    outputs_.clear();
    for (const KeyFile& file : queue_.files.subspan(first_, end_ - first_)) {
      const SecretBytes text = file.order.make(maker_, writer_.master_);
      if (file.aside) os::rename_without_replacing(file.path, *file.aside);
      ops::Output& output = outputs_.emplace_back(
          writer_.guard_, file.path,
          ops::Output::Options{.replace = file.replace, .has_unique_name = true});
      opened_.emplace_back(&output.open({.secret = !file.order.request}))->write(text);
    }
    io::OutputFile::sync_contents_of(opened_);
  }

  // The keys that have a name are made durable and reported, even if the next one fails.
  void deliver() override {
    std::size_t named = 0;
    std::exception_ptr failure;
    try {
      for (; named < outputs_.size(); ++named) outputs_[named].take_name();
    } catch (const Error&) {
      failure = std::current_exception();
    }
    io::OutputFile::sync_names_of(opened_);
    for (std::size_t i = 0; i < named; ++i) {
      opened_[i]->sync_name();
      queue_.on_written(first_ + i);
    }
    if (failure) std::rethrow_exception(failure);
  }

 private:
  const KeyWriter& writer_;
  format::KeyMaker& maker_;
  Queue& queue_;
  std::size_t first_ = 0, end_ = 0;
  std::deque<ops::Output> outputs_;
  std::vector<io::OutputFile*> opened_;
};

void KeyWriter::write(std::span<const KeyFile> files, const OnWritten& on_written) {
  constexpr std::size_t largest_group = 64;  // more save no time on syncs
  ThreadBudget* const budget = UseThreads::current();
  const std::size_t most_open = io::OutputFile::most_at_once(),
                    threads =
                        std::min<std::size_t>(budget != nullptr ? budget->limit() : 1, most_open);
  const std::size_t share = std::min((files.size() + threads - 1) / threads, most_open / threads);
  Group::Queue queue{files, on_written, std::min(share, largest_group)};
  std::size_t workers = 0;
  run_pipeline(static_cast<unsigned>(threads), [&] {
    if (workers == makers_.size()) makers_.emplace_back(master_);
    return std::make_unique<Group>(*this, makers_[workers++], queue);
  });
}

}  // namespace cpabe::authority
