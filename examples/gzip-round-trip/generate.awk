# Prints `size` bytes of the given `content`, the same ones every time.
BEGIN {
  count = split("tile warp block grid lane wave load store", words)
  state = 1
  for (left = size; left > 0; left -= length(piece)) {
    state = state * 16807 % 2147483647
    if (content == "same") piece = "a"
    else if (content == "words") piece = words[1 + state % count] " "
    else piece = sprintf("%c", 1 + state % 255)
    printf "%s", substr(piece, 1, left)
  }
}
