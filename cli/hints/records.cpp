#include "cli/hints/table.hpp"

namespace cpabe::cli {

Hints hints_about_records() {
  using enum Reason;
  return {
      {context_needed,
       "give it as a record's \"context\", or with --context to decrypt, edit, exec or rewrap"},
      {context_unexpected, "if you trust it all the same, leave the context out"},
      {holds_data_key, "its records open with 'cpabe decrypt --records --data-keys DIR'"},
      {holds_vault_part, "read the vault as a whole, with 'cpabe vault get'"},
      {data_key_not_renewable, "leave out --rekey"},
      {data_keys_needed,
       "read it with 'cpabe decrypt --records --data-keys DIR'; see cpabe-records(7)"},
      {record_without_header, "run 'cpabe rewrap -r' on the directory of data keys"},
  };
}

}  // namespace cpabe::cli
