//! A request that is a plain line, as a person types it. Redis calls that an inline command.

/// Moves the first word of `line` to the end of `word`, and returns the rest of the line. `None`
/// means that a quote was left open, or was closed in the middle of a word.
pub fn take_word<'a>(mut line: &'a [u8], word: &mut Vec<u8>) -> Option<&'a [u8]> {
    loop {
        match line {
            [] | [b' ' | b'\t' | b'\r', ..] => return Some(line),
            [quote @ (b'"' | b'\''), rest @ ..] => {
                let rest = take_quoted(rest, *quote, word)?;
                return rest.first().is_none_or(is_blank).then_some(rest);
            }
            [byte, rest @ ..] => {
                word.push(*byte);
                line = rest;
            }
        }
    }
}

pub fn skip_blanks(line: &[u8]) -> &[u8] {
    &line[line.iter().take_while(|byte| is_blank(byte)).count()..]
}

/// As C's `isspace`, which unlike Rust counts the vertical tab.
fn is_blank(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || *byte == 0x0b
}

/// Between single quotes, the only escape is `\'`.
fn take_quoted<'a>(mut line: &'a [u8], quote: u8, word: &mut Vec<u8>) -> Option<&'a [u8]> {
    loop {
        let (byte, rest) = match line {
            [] => return None,
            [byte, rest @ ..] if *byte == quote => return Some(rest),
            [b'\\', rest @ ..] if quote == b'"' => unescape(rest)?,
            [b'\\', b'\'', rest @ ..] => (b'\'', rest),
            [byte, rest @ ..] => (*byte, rest),
        };
        word.push(byte);
        line = rest;
    }
}

/// From what follows a backslash, the byte that it stands for and the rest of the line.
fn unescape(line: &[u8]) -> Option<(u8, &[u8])> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    if let [b'x', high, low, rest @ ..] = line
        && let (Some(high), Some(low)) = (digit(high), digit(low))
    {
        return Some(((16 * high + low) as u8, rest));
    }
    let (letter, rest) = line.split_first()?;
    let byte = match letter {
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'a' => 0x07,
        b'b' => 0x08,
        other => *other,
    };
    Some((byte, rest))
}
