#include "authority/ledger_events.hpp"

#include "format/stored_values.hpp"

namespace cpabe::authority::event {
namespace {

using format::date_to_json;
using format::read_date;
using format::read_serials;

Issue read_issue(Fields& fields, const Json* extension) {
  Issue issue{format::Holder::read(fields), 0};
  const policy::Day expires = issue.holder.credentials.expires;
  issue.end = fields.optional("end") == nullptr
                  ? expires
                  : format::read_optional_date(fields, "end").value_or(policy::last_day);
  if (issue.end < expires) throw malformed("its key outlasts its 'end'");
  if (const Json* const serial = fields.optional("supersedes")) {
    issue.supersedes = as_number(*serial, "supersedes");
    if (issue.supersedes == 0 || issue.supersedes >= issue.holder.credentials.serial) {
      throw malformed("it supersedes a serial that is not an earlier one");
    }
  }
  if (const Json* const request = format::extension_field(extension, "request")) {
    issue.request = as_text(*request, "request");
  }
  return issue;
}

Publish read_publish(Fields& fields, const Json* extension) {
  Publish publish{fields.number("revision"),
                  read_date(fields, "date"),
                  format::read_optional_date(fields, "valid_until"),
                  fields.boolean("expiry"),
                  read_serials(fields.get("revoke")),
                  read_serials(fields.get("restore"))};
  publish.cause.by_sync = fields.boolean("sync");
  if (const Json* const swept = format::extension_field(extension, "swept")) {
    publish.cause.swept = read_serials(*swept);
  }
  const Json* const found = format::extension_field(extension, "found");
  publish.found = found != nullptr && *found == true;
  publish.declare = format::read_declarations(fields.get("declare"));
  publish.undeclare = format::read_declarations(fields.get("undeclare"));
  publish.sets_lifetime = fields.optional("lifetime") != nullptr;
  if (publish.sets_lifetime) publish.lifetime = format::read_lifetime(fields);
  if (const Json* const set = fields.optional("revoke_signers")) {
    publish.revoke_signers = read_serials(*set);
  }
  if (const Json* const set = fields.optional("restore_signers")) {
    publish.restore_signers = read_serials(*set);
  }
  return publish;
}

Certify read_certify(Fields& fields) {
  Certify certify{format::Holder::read(fields)};
  if (!certify.holder.name) throw malformed("its signing key has no name");
  return certify;
}

Any read_fields(Fields& fields) {
  const std::string& name = fields.text("event");
  const Json* const extension = fields.optional("ext");
  if (name == "issue") return read_issue(fields, extension);
  if (name == "certify") return read_certify(fields);
  if (name == "deliver") return Deliver{read_serials(fields.get("serials"))};
  if (name == "publish") return read_publish(fields, extension);
  if (name == "renew") {
    return Renew{read_date(fields, "date"), read_date(fields, "expires"),
                 SerialBitmap::read(fields.get("serials"))};
  }
  if (name == "finish") return Finish{read_serials(fields.get("serials"))};
  if (name == "stop" || name == "resume") {
    return Stop{read_date(fields, "date"), read_serials(fields.get("serials")), name == "resume"};
  }
  if (name == "hold")
    return AssumeRenewedUntil{read_date(fields, "date"), read_date(fields, "until")};
  if (name == "lack") {
    return GrantNegation{read_date(fields, "date"), format::read_attribute(fields.get("attribute")),
                         SerialBitmap::read(fields.get("serials"))};
  }
  throw malformed("its event is unknown");
}

Json line_for(const Issue& issue) {
  Json line = {{"event", "issue"}};
  issue.holder.add_to(line);
  if (issue.end != issue.holder.credentials.expires) {
    line["end"] = issue.end == policy::last_day ? Json() : date_to_json(issue.end);
  }
  if (issue.supersedes) line["supersedes"] = std::to_string(*issue.supersedes);
  if (!issue.request.empty()) line["ext"]["request"] = issue.request;
  return line;
}

Json line_for(const Certify& certify) {
  Json line = {{"event", "certify"}};
  certify.holder.add_to(line);
  return line;
}

Json line_for(const Deliver& deliver) {
  return {{"event", "deliver"}, {"serials", format::to_json(deliver.serials)}};
}

Json line_for(const Publish& publish) {
  Json line = {{"event", "publish"},
               {"revision", std::to_string(publish.revision)},
               {"date", date_to_json(publish.date)},
               {"valid_until", date_to_json(publish.valid_until)},
               {"expiry", publish.expiry},
               {"revoke", format::to_json(publish.revoke)},
               {"restore", format::to_json(publish.restore)},
               {"sync", publish.cause.by_sync},
               {"declare", format::to_json(publish.declare)},
               {"undeclare", format::to_json(publish.undeclare)}};
  if (publish.sets_lifetime) line["lifetime"] = format::lifetime_to_json(publish.lifetime);
  if (!publish.revoke_signers.empty()) {
    line["revoke_signers"] = format::to_json(publish.revoke_signers);
  }
  if (!publish.restore_signers.empty()) {
    line["restore_signers"] = format::to_json(publish.restore_signers);
  }
  if (!publish.cause.swept.empty()) line["ext"]["swept"] = format::to_json(publish.cause.swept);
  if (publish.found) line["ext"]["found"] = true;
  return line;
}

Json line_for(const Renew& renew) {
  return {{"event", "renew"},
          {"date", date_to_json(renew.date)},
          {"expires", date_to_json(renew.expires)},
          {"serials", renew.serials.to_json()}};
}

Json line_for(const Finish& finish) {
  return {{"event", "finish"}, {"serials", format::to_json(finish.serials)}};
}

Json line_for(const Stop& stop) {
  return {{"event", stop.undo ? "resume" : "stop"},
          {"date", date_to_json(stop.date)},
          {"serials", format::to_json(stop.serials)}};
}

Json line_for(const AssumeRenewedUntil& hold) {
  return {
      {"event", "hold"}, {"date", date_to_json(hold.date)}, {"until", date_to_json(hold.until)}};
}

Json line_for(const GrantNegation& lack) {
  return {{"event", "lack"},
          {"date", date_to_json(lack.date)},
          {"attribute", format::to_json(lack.attribute)},
          {"serials", lack.serials.to_json()}};
}

}  // namespace

Issue Issue::of(format::Holder holder, policy::Day latest_last_day,
                const std::optional<format::Request>& request) {
  const policy::Day end = holder.credentials.expires;
  holder.credentials.expires = std::min(end, latest_last_day);
  return {std::move(holder), end, request ? request->text() : ""};
}

Any read(const Json& line) {
  Fields fields(line, "the line");
  Any event = read_fields(fields);
  fields.finish();
  return event;
}

Json to_json(const Any& event) {
  return std::visit([](const auto& one) { return line_for(one); }, event);
}

std::optional<policy::Day> date_of(const Any& event) {
  if (const auto* const issue = std::get_if<Issue>(&event)) return issue->holder.issued;
  if (const auto* const certify = std::get_if<Certify>(&event)) return certify->holder.issued;
  if (const auto* const publish = std::get_if<Publish>(&event)) return publish->date;
  if (const auto* const renew = std::get_if<Renew>(&event)) return renew->date;
  if (const auto* const stop = std::get_if<Stop>(&event)) return stop->date;
  if (const auto* const hold = std::get_if<AssumeRenewedUntil>(&event)) return hold->date;
  if (const auto* const lack = std::get_if<GrantNegation>(&event)) return lack->date;
  return std::nullopt;
}

}  // namespace cpabe::authority::event
