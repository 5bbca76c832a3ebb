//! The digest of a file, and the checksum that a line of JSON carries of itself.

use std::io::{self, Read};

use sha2::{Digest, Sha256};

/// A checked line ends with this key, the digits, a quote and a brace. No column can have this name.
const KEY: &str = r#","(checksum)":""#;
const DIGITS: usize = 16;

/// SHA-256, in hexadecimal. It is used because Python and `sha256sum` compute it too.
pub(crate) fn sha256(mut reader: impl Read) -> io::Result<String> {
    let (mut hasher, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
    loop {
        match reader.read(&mut buffer)? {
            0 => return Ok(hexadecimal(&hasher.finalize())),
            len => hasher.update(&buffer[..len]),
        }
    }
}

fn hexadecimal(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn ending(body: &[u8]) -> String {
    format!("{KEY}{}\"}}", hexadecimal(&Sha256::digest(body)[..DIGITS / 2]))
}

/// Gives a JSON object a last member, which is the checksum of all the bytes before it.
pub(crate) fn with_checksum(object: &str) -> String {
    let body = object.strip_suffix('}').expect("an object ends with a brace");
    format!("{body}{}", ending(body.as_bytes()))
}

/// Whether `line` is just as [`with_checksum`] made it.
pub(crate) fn passes_checksum(line: &[u8]) -> bool {
    let body_len = line.len().checked_sub(KEY.len() + DIGITS + 2);
    body_len.is_some_and(|len| line[len..] == *ending(&line[..len]).as_bytes())
}

/// Whether `line` has a checksum, right or wrong.
pub(crate) fn has_checksum(line: &[u8]) -> bool {
    line.windows(KEY.len()).rev().any(|window| window == KEY.as_bytes())
}

#[test]
fn no_flipped_bit_and_no_cut_passes_the_checksum() {
    let line = with_checksum(r#"{"cell":3,"F":0.04}"#).into_bytes();
    assert!(passes_checksum(&line));
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&line).unwrap()["F"], 0.04);
    for bit in 0..8 * line.len() {
        let mut flipped = line.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        assert!(!passes_checksum(&flipped) && !passes_checksum(&line[..bit / 8]));
    }
}
