#include "cli/ui/describe.hpp"

#include "base/reason_names.hpp"
#include "base/text.hpp"
#include "cli/ui/report.hpp"
#include "core/inspect.hpp"
#include "format/stored_values.hpp"

namespace cpabe::cli {

// Non-ASCII characters are escaped, so that a name cannot send control codes to the terminal.
std::string json_line(const Json& object) {
  return object.dump(-1, ' ', true, Json::error_handler_t::replace);
}

void print_line(const Json& object) { print(json_line(object) + "\n"); }

Json failure_in_json(const Error& error) {
  return {{"error", error.what()},
          {"code", exit_code_for(error)},
          {"reason", public_name_of(error.reason())}};
}

std::string key_in_words(const format::Holder& holder) {
  return "key " + std::to_string(holder.credentials.serial) +
         (holder.name ? " (" + printable(*holder.name) + ")" : "") +
         (holder.person.empty() ? "" : " of " + printable(holder.person));
}

std::string attributes_in_words(const format::Holder& holder) {
  return printable(joined(to_strings(holder.credentials.attributes), ", "));
}

void print_issued(const format::Holder& holder, const std::string& path,
                  const std::optional<format::Request>& sealed_to, bool signing) {
  Json object = ops::facts_about(holder);
  object.update({{"revoked", false}, {"signing", signing}, {"file", path}});
  if (sealed_to) {
    object.update({{"request", sealed_to->text()}, {"check_code", sealed_to->check_code()}});
  }
  print_line(object);
}

void note_cost_of(const ops::Revocation& revocation) {
  note("with " + counted(revocation.serials, "serial") + " revoked, each new file costs " +
       counted(revocation.rows, "more row") + " (" + size_in_words(revocation.bytes) + ")");
}

void note_publication(const ops::Publication& publication,
                      const std::optional<ops::Revocation>& revocation) {
  if (!publication.happened()) return;
  if (publication.after.expiry && !publication.before.expiry) {
    note("expiry is now on: files made with the new public key shut out expired keys");
  }
  if (revocation) {
    note("revoked serial " + to_string(revocation->changed));
    if (!revocation->joined.empty()) {
      note("the expired serial " + to_string(revocation->joined) +
           " is listed as revoked too, because that makes files smaller");
    }
    note_cost_of(*revocation);
  }
  const policy::RangeSet &barred = publication.after.revoked_signers,
                         &barred_before = publication.before.revoked_signers;
  const policy::RangeSet signers = barred.without(barred_before),
                         restored = barred_before.without(barred);
  if (!signers.empty()) note("revoked signing key " + to_string(signers));
  if (!restored.empty()) note("restored signing key " + to_string(restored));
  const policy::RangeSet &was = publication.before.retired.all(),
                         &now = publication.after.retired.all();
  if (const policy::RangeSet retired = now.without(was); !retired.empty()) {
    note("retired serial " + to_string(retired) + ", whose keys have all expired");
  }
  if (const policy::RangeSet back = was.without(now).common_with(publication.after.revoked);
      !back.empty()) {
    note("serial " + to_string(back) + " is no longer retired, and is listed as revoked again");
  }
  note("hand out the new public key, " + printable(publication.path) + " (revision " +
       std::to_string(publication.after.revision) + "), to everyone who encrypts" +
       (barred != barred_before ? " or checks signatures" : ""));
  if (revocation)
    note("the revoked keys still open existing files until you run 'cpabe rewrap' on those files");
}

Json publication_json(const ops::Publication& publication) {
  Json object = {{"public_key", publication.path}, {"published", publication.happened()}};
  publication.after.add_to(object);
  object.update({{"lifetime", format::lifetime_to_json(publication.after.lifetime)},
                 {"retired", format::to_json(publication.after.retired.all())},
                 {"revoked_signers", format::to_json(publication.after.revoked_signers)}});
  return object;
}

}  // namespace cpabe::cli
