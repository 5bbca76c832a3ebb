//! The figures of a screen: the share of hits along each parameter, and over each pair.

use std::path::PathBuf;

use super::Style;
use super::axis::number;
use super::canvas::key::{Key, Mark};
use super::canvas::page::{Page, Pen, Rect};
use super::canvas::page_layout::{PAGE_WIDTH, PageLayout};
use super::canvas::palette::{BLACK, BLANK, LINES};
use super::canvas::plot::{BELOW, Plot};
use super::canvas::scale::Scale;
use crate::error::{Error, Result};
use crate::profiles::title_of;
use crate::screen::{Bins, Summary};
use crate::store::{FIGURES, Screened};

/// The pairs are drawn of at most this many parameters, which are those that matter most.
const MOST_PAIRED: usize = 10;
/// The least width of the panel of a pair, in inches.
const PANEL_WIDTH: f64 = 1.15;
const HITS_LABEL: &str = "hits (% of the sets)";

fn scale(bins: &Bins) -> Scale {
    let scale = Scale::spanning(&bins.name, bins.edges.iter().copied(), 0.0, bins.is_log);
    let few = bins.nodes.iter().filter(|_| bins.nodes.len() <= 5);
    let rounded = |value: f64| number(format!("{value:.2e}").parse().unwrap_or(value));
    Scale { named: few.map(|&it| (it, rounded(it))).collect(), ..scale }
}

/// Draws the figures of a screen in which some sets are hits and some are not, and returns their files.
pub(crate) fn draw_screen(
    screened: &Screened,
    summary: &Summary,
    style: &Style,
) -> Result<Vec<PathBuf>> {
    let (dir, mut files) = (screened.dir.join(FIGURES), Vec::new());
    if !summary.ranking.is_empty() {
        files.extend(along_each(screened, summary, style)?.save(&dir, "shares", style)?);
    }
    if summary.ranking.len() > 1 {
        files.extend(over_pairs(screened, summary, style)?.save(&dir, "pairs", style)?);
    }
    Ok(files)
}

fn title(screened: &Screened) -> String {
    format!(
        "Where patterns can grow from a uniform state of the {} model",
        title_of(&screened.sets.spec.model)
    )
}

fn note(screened: &Screened) -> String {
    let (manifest, kind) =
        (&screened.manifest, if screened.sets.sample.is_some() { "Sobol sample" } else { "grid" });
    format!(
        "In {} of the {} sets of a {kind}, a stable uniform state is unstable to some finite wavenumber. Each share is over all values of the other parameters.",
        manifest.hits, manifest.sets
    )
}

fn along_each(screened: &Screened, summary: &Summary, style: &Style) -> Result<Page> {
    let shares = |index: usize| {
        (0..summary.bins[index].len()).map(move |bin| 100.0 * summary.share_in([(index, bin); 2]))
    };
    let most = (0..summary.bins.len()).flat_map(shares).fold(0.0, f64::max);
    let scales =
        |index: usize| [scale(&summary.bins[index]), Scale::new(HITS_LABEL, [0.0, 1.05 * most])];
    let (mut key, overall) = (Key::default(), Pen::solid(BLACK, 0.6).dashed(3.0, 2.0));
    key.add(Mark::Line(overall), "share of all sets");
    let layout = PageLayout {
        note: note(screened),
        panels: summary.ranking.len(),
        has_headings: true,
        aspect: 0.7,
        ..PageLayout::new(title(screened), key, &scales(0))
    };
    let (page, rects) = layout.begin(style)?;
    let level = 100.0 * screened.share(screened.manifest.hits).share;
    for (rect, ranked) in rects.into_iter().zip(&summary.ranking) {
        let (edges, scales) = (&summary.bins[ranked.index].edges, &scales(ranked.index));
        Plot { page: &page, rect, scales }.draw(
            &format!("importance {:.2}", ranked.importance),
            |plot| {
                for (&[left, right], share) in edges.array_windows().zip(shares(ranked.index)) {
                    page.fill(
                        Rect::spanning(plot.at([left, 0.0]), plot.at([right, share])),
                        LINES[0],
                    );
                }
                plot.line(scales[0].range.map(|x| [x, level]), overall);
            },
        );
    }
    Ok(page)
}

/// Draws a triangle of panels, in which each column has one parameter across and each row one up.
fn over_pairs(screened: &Screened, summary: &Summary, style: &Style) -> Result<Page> {
    let shown = Vec::from_iter(summary.ranking.iter().take(MOST_PAIRED).map(|it| it.index));
    let side = shown.len() - 1;
    let pairs =
        Vec::from_iter((0..side).flat_map(|row| (0..=row).map(move |column| (row, column))));
    let pair = |&(row, column): &(usize, usize)| [shown[column], shown[row + 1]];
    let squares = |[x, y]: [usize; 2]| {
        let all = (0..summary.bins[x].len())
            .flat_map(move |i| (0..summary.bins[y].len()).map(move |j| [i, j]));
        all.map(move |[i, j]| ([i, j], 100.0 * summary.share_in([(x, i), (y, j)])))
    };
    let bar = Scale::new(
        HITS_LABEL,
        [0.0, pairs.iter().map(pair).flat_map(squares).map(|it| it.1).fold(0.0, f64::max)],
    );
    let mut key = Key { bar: Some((bar.clone(), style.heat(), false)), ..Key::default() };
    key.add(Mark::Swatch(BLANK, ""), "no hit");
    let scales = |pair: [usize; 2]| pair.map(|index| scale(&summary.bins[index]));
    let beside = shown[1..].iter().map(|&it| scale(&summary.bins[it]).beside()).fold(0.0, f64::max);
    let layout = PageLayout {
        note: note(screened) + " The parameters that matter most come first.",
        panels: side * side,
        columns: Some(side),
        aspect: 0.95,
        width: PAGE_WIDTH.max(PANEL_WIDTH * style.zoom() * (side as f64 + 1.4)),
        gutters: [beside, BELOW],
        shares_axes: true,
        ..PageLayout::new(title(screened), key, &scales(pair(&pairs[0])))
    };
    let (page, rects) = layout.begin(style)?;
    if rects[side - 1].top != rects[0].top {
        return Err(Error::Cramped(format!(
            "{side} panels do not fit side by side; raise --width, or lower --font-size"
        )));
    }
    for place in &pairs {
        let (rect, pair) = (rects[place.0 * side + place.1], pair(place));
        Plot { page: &page, rect, scales: &scales(pair) }.draw_among(&rects, "", |plot| {
            page.fill(rect, BLANK);
            for (bins, share) in squares(pair).filter(|it| it.1 > 0.0) {
                let [from, to] = [0, 1].map(|end| {
                    plot.at([0, 1].map(|it| summary.bins[pair[it]].edges[bins[it] + end]))
                });
                page.fill(Rect::spanning(from, to), style.heat().at(bar.share(share)));
            }
        });
    }
    Ok(page)
}
