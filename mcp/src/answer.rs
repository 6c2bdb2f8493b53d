//! What the SDK renders, as the runtime's answer.

use std::fmt;

use beakr_mcp_runtime::{Answer, Parts, Request, paging};
use beakr_sdk::{Call, Reply, Result, render::Rendered};

use crate::parts;

struct Shown(Rendered);

impl fmt::Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Answer for Shown {
    fn parts(&mut self) -> Parts<'_> {
        let Rendered { content, coverage, next, .. } = &mut self.0;
        Parts { content, coverage, next }
    }

    fn cut(&mut self, budget: usize, hint: &str) {
        parts::cut(&mut self.0, budget, hint);
    }
}

pub fn answer(rendered: Rendered) -> Box<dyn Answer> {
    Box::new(Shown(rendered))
}

/// One page of the list that `call` asks for, as `show` writes it.
pub async fn page(request: &Request<'_>, call: Call, show: fn(&Reply) -> Result<String>) -> Result<Rendered> {
    let mut shown = Shown(Rendered::default());
    paging::page(request, call, &show, &mut shown).await?;
    Ok(shown.0)
}

/// The first rows of a list that has no cursor, saying how many of `total` they are and how to `narrow` it.
pub fn capped(content: String, shown: usize, total: usize, narrow: &str) -> Rendered {
    let mut answer = Shown(Rendered::new(content));
    answer.parts().capped(shown, total, narrow);
    answer.0
}
