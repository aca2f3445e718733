// Batches of records, each of which fails alone.
#pragma once

#include "api/arguments.hpp"
#include "core/records/result.hpp"

namespace cpabe::api {

// Null, or null data, stands for none.
std::optional<std::string_view> context_at(const cpabe_bytes* context);

// `facts` may be null, and stays empty if there is no signer.
void hand_over_signer(const ops::SharedJson& signer, cpabe_buffer* facts);

class Batch {
 public:
  enum class Kind { encrypting, decrypting, rewrapping };

  // Calls work(Call&, Batch&). If that throws, each record gets the error. `contexts` may be null.
  static cpabe_status run(Kind kind, cpabe_record* records, const cpabe_bytes* contexts,
                          std::size_t count, const std::function<void(Call&, Batch&)>& work);

  // `microseconds` is the rough cost of a record. With 0, `convert_some` gets all the records on
  // this thread, as a store that calls the program back needs.
  void convert(const Context& context, double microseconds, const ops::ConvertSome& convert_some);

 private:
  Batch(Kind kind, std::span<cpabe_record> records, const cpabe_bytes* contexts)
      : kind_(kind), records_(records), contexts_(contexts) {}

  ops::RecordInput input_at(std::size_t place) const;
  void hand_over(ops::RecordResult& result, cpabe_record& record) const;

  Kind kind_;
  std::span<cpabe_record> records_;
  const cpabe_bytes* contexts_;
};

}  // namespace cpabe::api
