//! The files of the pages, which are embedded as they are written.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};

macro_rules! assets {
    ($($media_type:literal: $($name:literal)*;)*) => {
        &[$($(($name, $media_type, include_str!(concat!("../../page/", $name))),)*)*]
    };
}

/// The name, the media type and the text of each file.
const ASSETS: &[(&str, &str, &str)] = assets! {
    "text/html; charset=utf-8": "play.html" "watch.html";
    "text/css; charset=utf-8": "style.css";
    "image/svg+xml": "icon.svg";
    "text/javascript; charset=utf-8":
        "archive.js" "charts.js" "connection.js" "dom.js" "episodes.js" "file.js" "input.js" "jobs.js"
        "memory.js" "play.js" "player.js" "rules.js" "search.js" "sound.js" "states.js" "type-picker.js"
        "variables.js" "watch.js";
};

pub fn response(name: &str) -> Response {
    match ASSETS.iter().find(|&&(own, ..)| own == name) {
        Some(&(_, media_type, text)) => {
            ([(header::CONTENT_TYPE, media_type)], text).into_response()
        }
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
