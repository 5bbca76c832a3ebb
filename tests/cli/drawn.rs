//! Reading a figure as a reader does, from its words and the ticks of its axes.

use std::fs::File;

use resvg::usvg::roxmltree;

use crate::folder::Folder;

pub type Colour = [u8; 3];

/// A figure that was saved as both PNG and SVG.
pub struct Figure {
    /// Each piece of text, with its anchor in pixels.
    pub texts: Vec<(String, [f64; 2])>,
    pub size: [usize; 2],
    pub pixels: Vec<u8>,
}

impl Figure {
    pub fn open(folder: &Folder, name: &str) -> Self {
        let file = File::open(folder.path(&format!("{name}.png"))).unwrap();
        let mut reader = png::Decoder::new(file).read_info().unwrap();
        let mut pixels = vec![0; reader.output_buffer_size()];
        let frame = reader.next_frame(&mut pixels).unwrap();
        let markup = folder.text(&format!("{name}.svg"));
        let svg = roxmltree::Document::parse(&markup).unwrap();
        let width = svg.root_element().attribute("viewBox").unwrap().split(' ').nth(2).unwrap();
        let scale = f64::from(frame.width) / width.parse::<f64>().unwrap();
        let text = |node: roxmltree::Node| {
            let [x, y, size] = ["x", "y", "font-size"]
                .map(|name| scale * node.attribute(name).unwrap().parse::<f64>().unwrap());
            (node.text().unwrap_or_default().to_owned(), [x, y - 0.34 * size])
        };
        let texts = svg.descendants().filter(|node| node.has_tag_name("text")).map(text).collect();
        Self { texts, size: [frame.width as usize, frame.height as usize], pixels }
    }

    pub fn places(&self, text: &str) -> Vec<[f64; 2]> {
        self.texts.iter().filter(|found| found.0 == text).map(|found| found.1).collect()
    }

    #[track_caller]
    pub fn place(&self, text: &str) -> [f64; 2] {
        *self.places(text).first().unwrap_or_else(|| panic!("no {text:?} in {:?}", self.texts))
    }

    pub fn pixel(&self, [x, y]: [f64; 2]) -> Colour {
        self.pixels.as_chunks().0[y as usize * self.size[0] + x as usize]
    }

    /// The commonest colour about a place, which a letter or a curve there does not change.
    pub fn around(&self, [x, y]: [f64; 2], reach: i32) -> Colour {
        let offsets = || (-reach..=reach).map(f64::from);
        let mut colours: Vec<_> = offsets()
            .flat_map(|dx| offsets().map(move |dy| self.pixel([x + dx, y + dy])))
            .collect();
        colours.sort_unstable();
        colours.chunk_by(PartialEq::eq).max_by_key(|run| run.len()).unwrap()[0]
    }

    /// The colour above one tick and to the right of another.
    #[track_caller]
    pub fn at(&self, across: &str, up: &str) -> Colour {
        self.around([self.place(across)[0], self.place(up)[1]], 8)
    }

    /// The colour of the swatch beside these words of the legend.
    #[track_caller]
    pub fn legend(&self, words: &str) -> Colour {
        let [x, y] = self.place(words);
        self.around([x - 16.0, y], 6)
    }
}
