//! Walks LLVM's bitstream container, in which clang writes a precompiled header. `None` means damaged or unforeseen.

use std::ops::Range;
use std::rc::Rc;

use super::Patch;

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const PLAIN_RECORD: u64 = 3;

/// The width of the chunks of each number in a record that has no abbreviation.
const CHUNK: usize = 6;

pub enum Entry<'a> {
    Block { id: u64, inside: Block<'a> },
    Record(Record),
}

impl Entry<'_> {
    pub fn record(self) -> Option<Record> {
        if let Entry::Record(record) = self { Some(record) } else { None }
    }
}

pub struct Record {
    pub bits: Range<usize>,
    pub code: u64,
    /// Without any blob.
    pub values: Vec<u64>,
    /// Where the code starts, unless it has an abbreviation.
    code_at_bit: Option<usize>,
}

impl Record {
    /// The bits that put `number` in the place of the code (0) or of a value (from 1), if it fits.
    pub fn replace(&self, index: usize, number: u64) -> Option<Patch> {
        let numbers = || [self.code, self.values.len() as u64].into_iter().chain(self.values.iter().copied());
        let index = index + usize::from(index > 0);
        let start = self.code_at_bit? + CHUNK * numbers().take(index).map(chunks).sum::<usize>();
        let room = chunks(numbers().nth(index)?);
        (chunks(number) <= room).then(|| (start, in_chunks(number, room).collect()))
    }
}

fn chunks(number: u64) -> usize {
    (number.max(1).ilog2() as usize + 1).div_ceil(CHUNK - 1)
}

fn low_bits(number: u64, count: usize) -> impl Iterator<Item = bool> {
    (0..count).map(move |bit| number >> bit & 1 == 1)
}

fn in_chunks(number: u64, count: usize) -> impl Iterator<Item = bool> {
    (0..count).flat_map(move |chunk| low_bits(number >> (chunk * (CHUNK - 1)), CHUNK - 1).chain([chunk + 1 < count]))
}

pub fn read(bytes: &[u8], bits: Range<usize>) -> Vec<bool> {
    bits.map(|bit| bytes[bit / 8] >> (bit % 8) & 1 == 1).collect()
}

#[derive(Clone, Copy)]
enum Operand {
    Literal(u64),
    Fixed(usize),
    Variable(usize),
    Array,
    Blob,
}

/// The entries of one block. It must not rely on abbreviations from the stream's `BLOCKINFO`.
#[derive(Clone)]
pub struct Block<'a> {
    bytes: &'a [u8],
    bit: usize,
    end: usize,
    id_width: usize,
    abbreviations: Vec<Rc<[Operand]>>,
}

impl<'a> Block<'a> {
    /// The top level, which follows four bytes of magic.
    pub fn of_file(bytes: &'a [u8]) -> Block<'a> {
        Block { bytes, bit: 32, end: 8 * bytes.len(), id_width: 2, abbreviations: Vec::new() }
    }

    /// The next block in this one that has this ID.
    pub fn inner(mut self, wanted: u64) -> Option<Block<'a>> {
        self.find_map(|entry| match entry {
            Entry::Block { id, inside } if id == wanted => Some(inside),
            _ => None,
        })
    }

    /// Those that are still to be read.
    pub fn bits(&self) -> Range<usize> {
        self.bit..self.end
    }

    /// The same block from another entry on, with the abbreviations so far.
    pub fn at(&self, bit: usize) -> Block<'a> {
        Block { bit, ..self.clone() }
    }

    /// A record for this block.
    pub fn encode(&self, code: u64, values: &[u64]) -> Vec<bool> {
        let numbers = [code, values.len() as u64].into_iter().chain(values.iter().copied());
        low_bits(PLAIN_RECORD, self.id_width).chain(numbers.flat_map(|it| in_chunks(it, chunks(it)))).collect()
    }

    fn fixed(&mut self, width: usize) -> Option<u64> {
        let bytes = self.bytes.get(self.bit / 8..(self.bit + width).div_ceil(8)).filter(|_| width <= 32)?;
        let word = bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)) >> (self.bit % 8);
        self.bit += width;
        Some(word & ((1 << width) - 1))
    }

    /// The top bit of each chunk says that another follows.
    fn variable(&mut self, width: usize) -> Option<u64> {
        let (mut value, more) = (0, 1 << (2..=32).contains(&width).then(|| width - 1)?);
        for shift in (0..64).step_by(width - 1) {
            let chunk = self.fixed(width)?;
            value |= (chunk & (more - 1)) << shift;
            if chunk & more == 0 {
                return Some(value);
            }
        }
        None
    }

    fn skip_words(&mut self, count: u64) -> Option<()> {
        self.bit = self.bit.next_multiple_of(32).checked_add(usize::try_from(count).ok()?.checked_mul(32)?)?;
        (self.bit / 8 <= self.bytes.len()).then_some(())
    }

    fn operand(&mut self) -> Option<Operand> {
        if self.fixed(1)? == 1 {
            return self.variable(8).map(Operand::Literal);
        }
        Some(match self.fixed(3)? {
            1 => Operand::Fixed(self.variable(5)? as usize),
            2 => Operand::Variable(self.variable(5)? as usize),
            3 => Operand::Array,
            4 => Operand::Fixed(6),
            5 => Operand::Blob,
            _ => return None,
        })
    }

    fn read_operands(&mut self, operands: &[Operand], values: &mut Vec<u64>) -> Option<()> {
        for (index, operand) in operands.iter().enumerate() {
            match *operand {
                Operand::Literal(value) => values.push(value),
                Operand::Fixed(width) => values.push(self.fixed(width)?),
                Operand::Variable(width) => values.push(self.variable(width)?),
                Operand::Array => {
                    return (0..self.variable(CHUNK)?)
                        .try_for_each(|_| self.read_operands(&operands[index + 1..], values));
                }
                Operand::Blob => {
                    let length = self.variable(CHUNK)?;
                    self.skip_words(length.div_ceil(4))?;
                }
            }
        }
        Some(())
    }
}

impl<'a> Iterator for Block<'a> {
    type Item = Entry<'a>;

    fn next(&mut self) -> Option<Entry<'a>> {
        loop {
            let start = self.bit;
            match self.fixed(self.id_width)? {
                END_BLOCK => return None,
                ENTER_BLOCK => {
                    let (id, id_width) = (self.variable(8)?, self.variable(4)? as usize);
                    self.skip_words(0)?;
                    let length = self.fixed(32)?;
                    let inside = Block {
                        bit: self.bit,
                        end: self.bit + 32 * length as usize,
                        id_width,
                        ..Block::of_file(self.bytes)
                    };
                    return self.skip_words(length).map(|()| Entry::Block { id, inside });
                }
                DEFINE_ABBREVIATION => {
                    let operands = (0..self.variable(5)?).map(|_| self.operand()).collect::<Option<_>>()?;
                    self.abbreviations.push(operands);
                }
                PLAIN_RECORD => {
                    let (code_at_bit, code) = (Some(self.bit), self.variable(CHUNK)?);
                    let values = (0..self.variable(CHUNK)?).map(|_| self.variable(CHUNK)).collect::<Option<_>>()?;
                    return Some(Entry::Record(Record { bits: start..self.bit, code, values, code_at_bit }));
                }
                id => {
                    let (operands, mut values) =
                        (self.abbreviations.get((id - PLAIN_RECORD - 1) as usize)?.clone(), Vec::new());
                    self.read_operands(&operands, &mut values)?;
                    let code = (!values.is_empty()).then(|| values.remove(0))?;
                    return Some(Entry::Record(Record { bits: start..self.bit, code, values, code_at_bit: None }));
                }
            }
        }
    }
}
