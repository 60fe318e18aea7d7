//! Draws a table on logarithmic axes.

use std::collections::{BTreeMap, BTreeSet};

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::report::{Row, Table};
use crate::text::grouped;

/// The lines' colours, from Okabe and Ito's palette, which suits colour-blind readers.
const COLOURS: [RGBColor; 5] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
];
const FONT: &str = "sans-serif";

/// An SVG chart of one table of a report: throughput or speed-up against batch size.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plot {
    /// The name to save the chart under, such as `throughput.svg` or `speed-up.svg`.
    pub file_name: String,
    /// The chart as the text of an SVG file.
    pub svg: String,
}

pub(crate) fn of(table: &Table, suffix: &str) -> Vec<Plot> {
    let versus = format!("times the rate of {}", table.baseline.as_deref().unwrap_or_default());
    let throughput = draw(table, "steps per second, over all envs", |row| {
        Some(row.measurement.as_ref()?.steps_per_second)
    });
    let plots =
        [("throughput", throughput), ("speed-up", draw(table, &versus, |row| row.speed_up))];
    plots
        .into_iter()
        .filter_map(|(name, svg)| {
            Some(Plot { file_name: format!("{name}{suffix}.svg"), svg: svg? })
        })
        .collect()
}

/// Draws each row's `value` against its batch size as an SVG. Returns `None` if no row has a value.
fn draw(table: &Table, y_label: &str, value: impl Fn(&Row) -> Option<f64>) -> Option<String> {
    let mut series = BTreeMap::<&str, Vec<(f64, f64)>>::new();
    for row in &table.rows {
        if let Some(y) = value(row).filter(|y| y.is_normal() && *y > 0.0) {
            series.entry(&row.backend).or_default().push((row.envs as f64, y));
        }
    }
    let points = || series.values().flatten();
    let counts: Vec<_> = points()
        .map(|point| point.0 as usize)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(|envs| envs as f64)
        .collect();
    let (low, high) = (
        points().map(|point| point.1).reduce(f64::min)?,
        points().map(|point| point.1).reduce(f64::max)?,
    );
    let decades = ((low / 1.2).log10().floor() as i32..=(high * 1.5).log10().ceil() as i32)
        .map(|power| 10_f64.powi(power));
    let decades: Vec<_> = decades.collect();
    let x_axis =
        (counts[0] / 1.6..counts[counts.len() - 1] * 1.6).log_scale().with_key_points(counts);
    // Under the lowest point, there is room for its figure.
    let y_axis = (decades[0].min(low / 2.0)..decades[decades.len() - 1])
        .log_scale()
        .with_key_points(decades);

    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, (820, 480)).into_drawing_area();
    area.fill(&WHITE).ok()?;
    let mut chart = ChartBuilder::on(&area);
    chart
        .caption(legal_in_xml(&table.title), (FONT, 17))
        .margin(16)
        .x_label_area_size(46)
        .y_label_area_size(96);
    let mut chart = chart.build_cartesian_2d(x_axis, y_axis).ok()?;
    let label = |value: &f64| grouped(*value);
    let mut mesh = chart.configure_mesh();
    mesh.x_desc("envs").y_desc(y_label).x_label_formatter(&label).y_label_formatter(&label);
    mesh.label_style((FONT, 15))
        .bold_line_style(BLACK.mix(0.08))
        .light_line_style(TRANSPARENT)
        .draw()
        .ok()?;
    for ((name, points), colour) in series.iter().zip(COLOURS.into_iter().cycle()) {
        let line =
            chart.draw_series(LineSeries::new(points.clone(), colour.stroke_width(2))).ok()?;
        line.label(legal_in_xml(name))
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], colour.stroke_width(2)));
        let marker = |&point: &(f64, f64)| {
            // Where lines cross, the lower one's figure goes under it.
            let is_lower =
                series.values().flatten().any(|other| other.0 == point.0 && other.1 > point.1);
            let text = Text::new(
                grouped(point.1),
                (0, if is_lower { 16 } else { -14 }),
                (FONT, 13).into_font().color(&colour).pos(Pos::new(HPos::Center, VPos::Center)),
            );
            EmptyElement::at(point) + Circle::new((0, 0), 4, colour.filled()) + text
        };
        chart.draw_series(points.iter().map(marker)).ok()?;
    }
    let mut legend = chart.configure_series_labels();
    legend
        .position(SeriesLabelPosition::UpperLeft)
        .label_font((FONT, 15))
        .background_style(WHITE)
        .draw()
        .ok()?;
    area.present().ok()?;
    drop(chart);
    drop(area);
    Some(svg)
}

/// Replaces the characters that XML cannot hold even escaped. A game's name may have any.
fn legal_in_xml(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}'), "\u{FFFD}")
}
