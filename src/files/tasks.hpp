// Work on many files, side by side and in batches, with the result of one by one.
//
// The small files of a batch share the lanes of the arithmetic, one sync of their contents and one
// of their names. So a file's work comes in steps, and all in a batch take a step before any takes
// the next.
#pragma once

#include "core/decryption.hpp"
#include "core/recipients.hpp"
#include "files/batch.hpp"
#include "files/io/output_file.hpp"

namespace cpabe::ops {

// The steps, in their order. An Error from any fails that file alone, and ends its task.
class FileTask {
 public:
  virtual ~FileTask() = default;

  // These may run beside the steps of other batches, and give nothing but directories a name. What
  // `to_open` and `to_fill` offer may be left undone, and the task must then do it by itself.
  virtual UnopenedFile* to_open() { return nullptr; }
  virtual void plan() {}
  virtual std::optional<Recipients::Unfilled> to_fill() { return std::nullopt; }
  virtual io::OutputFile* write() = 0;  // returns the file to be synced, if there is one

  // These run one at a time, each in the order of the inputs. By the last, the name is durable.
  virtual void take_name() = 0;
  virtual void finish() {}
};

// One input. It outlives the task that is made for it.
class FileInWork {
 public:
  virtual io::InputFile& open() = 0;  // the same file at each call

  Context context;  // its messages come in the order of the inputs
  const Input& input;
  FileResult result;

 protected:
  FileInWork(Context outer, const Input& found)
      : context(std::move(outer)), input(found), result{found.path} {}
  ~FileInWork() = default;
};

struct FileWork {
  std::function<std::unique_ptr<FileTask>(FileInWork&)> start;  // null if nothing is left to do
  bool serially = false;  // as when one file's output is another's input
  // The keys that open the headers which the tasks offer through `to_open`.
  Keyring* keys = nullptr;
  Keyring::Purpose purpose = Keyring::Purpose::reading;
};

void for_each_input(const Context& context, std::span<const Input> inputs, const FileWork& work,
                    FileListener& listener);

}  // namespace cpabe::ops
