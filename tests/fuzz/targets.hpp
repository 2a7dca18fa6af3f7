#pragma once

#include <string_view>

/// One target for each parser. A target returns if the parser refuses its input with an `Error` or
/// gives a sound result; any other exception, like a crash, is a fault.
namespace p2hp::fuzz {

void fuzz_frames(std::string_view input);
void fuzz_slot_protocol(std::string_view input);
void fuzz_token(std::string_view input);
void fuzz_ranges(std::string_view input);
void fuzz_address(std::string_view input);
void fuzz_array(std::string_view input);
void fuzz_sweep(std::string_view input);
void fuzz_deadline(std::string_view input);
void fuzz_text(std::string_view input);
void fuzz_fasta(std::string_view input);
void fuzz_job_file(std::string_view input);

/// The input is all that a client writes, and must fit in a socket's buffer.
void fuzz_data_server(std::string_view input);

}  // namespace p2hp::fuzz
