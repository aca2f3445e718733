// How a ledger's lines are linked by their hashes, and which of them the authority has signed.
//
// Lines are written in batches, and the last line of each has a signature over that batch alone. A
// batch follows every signed line that nothing followed yet, so joined ledgers form a graph. It
// never follows a line merely because it is there: one that was slipped in stays outside the graph.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "base/json.hpp"
#include "format/keys/parameters.hpp"
#include "format/keys/signature.hpp"
#include "policy/ranges.hpp"

namespace cpabe::authority {

class LedgerGraph {
 public:
  // A position among the distinct lines that have an event.
  using Line = std::size_t;

  struct Links {
    std::vector<Digest> after, adopts, awaits, lost;
  };

  // What the last line of a batch says.
  struct BatchEnd {
    std::size_t lines;
    bool checked;  // the writer had verified every signature among its ancestors
    Digest text_hash;
    std::optional<format::Signature> signature;
  };

  // All that the graph needs of a line. Any thread may read one.
  struct Entry {
    Digest hash;
    // A linked line has one of these. Most name one line and nothing else, and so need no lists.
    std::optional<Digest> only_parent = {};
    std::optional<Links> links = {};
    std::optional<BatchEnd> end = {};

    static Entry read(std::string_view text, const Json& object);
  };

  // `number` is its line's in the file. Gives nothing for a line that has come before.
  std::optional<Line> add(Entry entry, std::size_t number);
  // Has the processor fetch what adding that line will look at.
  void prefetch(const Entry& entry) const;
  // Checks the signatures of the lines that were added since the last call.
  void verify(const Digest& authority, const format::VerifyingKey& key);
  // Those of a public key. It is called after `verify`.
  void expect(std::span<const Digest> heads);

  std::size_t size() const { return nodes_.size(); }
  std::size_t number_of(Line line) const { return nodes_[line].number; }
  bool has_text(Line line, std::string_view text) const;
  bool is_signed(Line line) const { return nodes_[line].in_batch || nodes_[line].adopted; }
  // Whether it names the lines that it follows, as none did before ledgers were signed.
  bool is_linked(Line line) const { return nodes_[line].linked; }
  std::vector<Line> unsigned_lines() const;
  policy::RangeSet ancestors_of(Line line) const;  // with itself

  // The lines that are not here and have not been given up, each with the first signed line that
  // follows it. There is none where only a public key has named it.
  const std::map<Digest, std::optional<Line>>& missing() const { return missing_; }
  // What a public key is to name: the signed lines that no other follows, and all that are missing.
  std::vector<Digest> heads() const;

  // What a batch says besides its events.
  struct Vouching {
    std::vector<Line> follows = {};  // unsigned lines whose effect it cancels
    std::vector<Line> adopts = {};
    bool gives_up_missing = false;
  };
  // The text of each line. They are not added.
  std::vector<std::string> sign(std::vector<Json> objects, const Vouching& vouching,
                                const Digest& authority, const format::Signer& signer) const;

 private:
  // Most lines follow the line above them and no other. Such lines form a stretch.
  struct Node {
    Digest hash;
    std::size_t number;
    Line stretch_start;
    bool linked = false, in_batch = false, adopted = false, followed = false;
  };

  std::size_t slot_for(const Digest& hash) const;
  void make_room();
  std::optional<Line> find(const Digest& hash) const;
  void mark_batch(Line last, std::size_t lines);
  void follow_links(Line line, const Links& links);
  void note_if_missing(const Digest& hash, std::optional<Line> follower);

  std::deque<Node> nodes_;
  // A table with open addressing, at most half full. A slot has a line plus one, or zero, and the
  // first bytes of its hash, so that a search seldom visits a node.
  struct Slot {
    std::uint32_t prefix, line;
  };
  std::vector<Slot> by_hash_ = std::vector<Slot>(16);
  std::map<Line, Links> links_;  // of the first line of each stretch
  std::vector<std::pair<Line, BatchEnd>> unverified_;
  Line verified_size_ = 0;

  std::vector<Line> heads_;
  std::map<Digest, std::optional<Line>> missing_;
  std::set<Digest> lost_;  // given up by a signed line
  bool flawless_ = true;   // every signature holds, and every line that a line names is here
};

}  // namespace cpabe::authority
