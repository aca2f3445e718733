// Plays ten years of a large authority, through the real ledger, renewal and retirement, but
// without making anyone's key. It prints a line for each month: the month, the serials that files
// list, and the size of a file's header. The last month is this one.
//
// usage: decade DIRECTORY PEOPLE
#include <sodium/core.h>

#include <iostream>
#include <random>

#include "authority/renewal/issue.hpp"
#include "format/container/header.hpp"
#include "format/keys/key_making.hpp"
#include "format/stanza/planning.hpp"
#include "plain_context.hpp"
#include "policy/parser.hpp"

namespace cpabe {
namespace {

constexpr std::size_t months = 120, urgent_in_a_year = 100, roster_runs_in_a_month = 4;
constexpr policy::Day lifetime = 60;

// The part of a yearly number that falls to one of a year's periods.
std::size_t share_of(std::size_t yearly, std::size_t period, std::size_t periods) {
  return yearly * (period + 1) / periods - yearly * period / periods;
}

class Decade : testing::PlainContext {
 public:
  Decade(const std::string& path, std::size_t people)
      : directory_(authority::Directory::at(path)), people_(people) {}

  void play() {
    using namespace std::chrono;
    const year_month_day now = floor<days>(system_clock::now());
    const year_month first = now.year() / now.month() - std::chrono::months(months);
    date = first / 1;
    create(context, directory_, master_, {true, lifetime}, std::nullopt);
    {
      authority::Authority authority(context, directory_, master_);
      hire(authority, people_);
    }
    for (std::size_t month = 0; month < months; ++month) {
      date = (first + std::chrono::months(month + 1)) / 1;
      play_month(month);
    }
    if (!warnings.empty()) throw Error(warnings[0]);
  }

 private:
  // The urgent revocations come just after the renewal, which keeps them listed the longest.
  void play_month(std::size_t month) {
    authority::Authority authority(context, directory_, master_);
    const auto plan = plan_renewal(authority, directory_.path + "/no keys",
                                   authority::UnsealedForm::undecided, std::nullopt);
    if (plan.orders.size() != people_) throw std::logic_error("not everybody is renewed");
    enter_renewal(authority, plan);
    authority.publish(authority.draft_unchanged());

    for (std::size_t i = share_of(urgent_in_a_year, month, 12); i > 0; --i) {
      authority.publish(authority.draft_revoking(dismiss(1)));
      hire(authority, 1);
    }
    for (std::size_t run = 0; run < roster_runs_in_a_month; ++run) {
      const std::size_t leavers =
          share_of(people_ / 10, month * roster_runs_in_a_month + run, 12 * roster_runs_in_a_month);
      authority.stop(dismiss(leavers));
      authority.publish(authority.draft_unchanged());
      hire(authority, leavers);
    }
    report(month);
  }

  void hire(authority::Authority& authority, std::size_t count) {
    constexpr std::size_t batch_size = 256;  // as from a roster
    for (std::size_t left = count; left > 0; left -= std::min(left, batch_size)) {
      std::vector<authority::event::Issue> entries;
      policy::RangeSet serials;
      for (std::size_t i = 0; i < std::min(left, batch_size); ++i) {
        entries.push_back(new_entry(authority));
        serials.insert(staff_.emplace_back(entries.back().holder.credentials.serial));
      }
      authority.enter(entries);
      authority.confirm_delivery(serials);
    }
  }

  authority::event::Issue new_entry(authority::Authority& authority) {
    const auto one_of = [&](std::uint64_t count) { return std::to_string(dice_() % count); };
    format::Holder holder{std::nullopt, {}, authority.trusted_day()};
    for (const std::string& text :
         {std::string("staff"), "dept = d" + one_of(60), "site = s" + one_of(40),
          "team" + one_of(5000), "level = " + one_of(9)}) {
      holder.credentials.attributes.push_back(policy::parse_attribute(text, {}));
    }
    holder.credentials.serial = authority.take_serial(holder);
    holder.name = "person" + std::to_string(holder.credentials.serial) + "@example.com";
    format::Request request;
    fill_random(std::span(request.public_key).first(31));
    return authority::event::Issue::of(std::move(holder), authority.latest_last_day(), request);
  }

  policy::RangeSet dismiss(std::size_t count) {
    policy::RangeSet serials;
    for (std::size_t i = 0; i < count; ++i) {
      std::swap(staff_[static_cast<std::size_t>(dice_() % staff_.size())], staff_.back());
      serials.insert(staff_.back());
      staff_.pop_back();
    }
    return serials;
  }

  void report(std::size_t month) const {
    const format::PublicKey key = directory_.read_public_key("");
    const policy::Node tree = policy::parse("dept = d1 and level >= 3", {}).tree;
    const format::Header header{format::PayloadFormat::fresh(false),
                                plan_stanzas(key, tree, context.clock)};
    std::cout << month + 1 << ' ' << key.state.listed().count() << ' ' << header.checked_size()
              << '\n'
              << std::flush;
  }

  authority::Directory directory_;
  std::size_t people_;
  format::SecretKey master_ = format::make_master_key(*abe::all_schemes().front(),
                                                      all_curves().front(), policy::Case::folded);
  std::vector<std::uint64_t> staff_;
  std::mt19937_64 dice_{1};
};

}  // namespace
}  // namespace cpabe

int main(int count, char** arguments) try {
  if (count != 3 || sodium_init() < 0) return 2;
  cpabe::Decade(arguments[1], std::stoul(arguments[2])).play();
} catch (const std::exception& error) {
  std::cerr << "decade: " << error.what() << '\n';
  return 1;
}
