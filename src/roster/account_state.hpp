// How directories and personnel systems mark those who should have no key.
#pragma once

#include "policy/value.hpp"

namespace cpabe::roster {

// What a column's heading says that it holds.
enum class StateColumn { other, words, is_enabled, is_disabled, account_control, leaving_date };

StateColumn state_column_of(std::string_view heading);

bool marks_disabled(StateColumn column, std::string_view cell, policy::Day today,
                    policy::DateOrder order);

}  // namespace cpabe::roster
