# Turns a tool's --help into its man page, so that the two cannot differ.
# Variables: tool, version, others (the other tools, with blanks between).
# After "PASSES:" come the lines of --list-passes.

function escaped(text) {
  gsub(/\\/, "\\e", text)
  gsub(/-/, "\\-", text)
  return "\\&" text
}

function item(term, description) {
  sub(/^ +/, "", term)
  sub(/^ +/, "", description)
  body = body ".TP\n.B " escaped(term) "\n" escaped(description) "\n"
}

BEGIN { body = ".SH DESCRIPTION\n" }
sub(/^OVERVIEW: /, "") { summary = $0; next }
sub(/^USAGE: /, "") { usage = $0; next }
/^[A-Z]+:$/ { section = $0; sub(/:/, ""); body = body ".SH " $0 "\n"; next }
/^$/ { isNewParagraph = 1; next }

section == "" {
  if (isNewParagraph && hasText) body = body ".PP\n"
  isNewParagraph = 0
  hasText = 1
  body = body (/^ / ? ".nf\n" escaped($0) "\n.fi\n" : escaped($0) "\n")
  next
}
section == "PASSES:" { item($1, substr($0, length($1) + 1)); next }
/^[^ ]/ { sub(/:$/, ""); body = body ".SS " $0 "\n"; next }
match($0, / +- /) { item(substr($0, 1, RSTART - 1), substr($0, RSTART + RLENGTH)) }

END {
  if (summary == "" || usage == "") exit 1
  print ".TH " toupper(tool) " 1 \"\" \"ptxopt " version "\""
  print ".SH NAME\n" tool " \\- " summary "\n.SH SYNOPSIS\n" escaped(usage)
  printf "%s", body
  print ".SH EXIT STATUS\n0 for success, 1 for bad input or a failed tool, 2 for a wrong command line."
  print "A wrapper passes on the status of the tool that it runs.\n.SH SEE ALSO"
  count = split(others, names, " ")
  for (i = 1; i <= count; ++i)
    if (names[i] != tool) print ".BR " names[i] " (1),"
  print "and the manual in share/doc/ptxopt."
}
