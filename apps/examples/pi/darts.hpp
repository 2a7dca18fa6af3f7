#pragma once

inline constexpr int darts_per_subtask = 1'000'000;
