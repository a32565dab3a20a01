// Runs the reference verifier on each buffer that follows a 32-bit size on
// standard input, and prints 1 or 0 for it. With an argument, the size is
// verified too, as the buffer's prefix. ROOT and IDENTIFIER are set by -D.
#include <cstdio>
#include <vector>

int main(int argc, char **) {
  for (uint32_t size; fread(&size, 4, 1, stdin) == 1;) {
    size_t prefix = argc > 1 ? 4 : 0;
    std::vector<uint8_t> buffer(prefix + size + 1);
    memcpy(buffer.data(), &size, prefix);
    if (fread(buffer.data() + prefix, 1, size, stdin) != size) return 1;
    flatbuffers::Verifier v(buffer.data(), prefix + size);
    bool ok = prefix ? v.VerifySizePrefixedBuffer<ROOT>(IDENTIFIER) : v.VerifyBuffer<ROOT>(IDENTIFIER);
    putchar(ok ? '1' : '0');
  }
}
