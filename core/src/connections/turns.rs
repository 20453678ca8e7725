//! Lets clients take turns on a connection that cannot tell them apart.

use std::sync::{Arc, Weak};

use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::base::sync::Guarded;

/// Whose calls may run side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Group {
    /// The calls of the client with this id, which a server can ask something.
    Client(u64),
    /// The calls of all clients that answer no questions.
    Unaskable,
}

/// A group's turn. It ends when the last of the group's calls drops it.
pub(super) struct Turn {
    group: Group,
    _exclusive: OwnedMutexGuard<()>,
}

/// Gives out turns in the order in which calls arrive, so that no client starves another.
#[derive(Default)]
pub(super) struct Turns {
    /// Held by the call that is first in line.
    line: Mutex<()>,
    /// Held by the current turn.
    exclusive: Arc<Mutex<()>>,
    current: Guarded<Weak<Turn>>,
}

impl Turns {
    /// Joins the current turn if it is the group's, and otherwise waits for it to end.
    pub(super) async fn take(&self, group: Group) -> Arc<Turn> {
        let _first_in_line = self.line.lock().await;
        if let Some(turn) = self.current_of(group) {
            return turn;
        }
        let turn = Arc::new(Turn {
            group,
            _exclusive: self.exclusive.clone().lock_owned().await,
        });
        *self.current.lock() = Arc::downgrade(&turn);
        turn
    }

    fn current_of(&self, group: Group) -> Option<Arc<Turn>> {
        let turn = self.current.lock().upgrade()?;
        (turn.group == group).then_some(turn)
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::Instant;

    use super::*;
    use crate::testing::pass;

    #[tokio::test(start_paused = true)]
    async fn a_group_shares_its_turn_until_another_waits() {
        let turns = Turns::default();
        let began = Instant::now();
        let start_second_of = async |arrival_ms, group| {
            pass(arrival_ms).await;
            let _turn = turns.take(group).await;
            let second = began.elapsed().as_secs();
            pass(1000).await;
            second
        };
        let starts = tokio::join!(
            start_second_of(0, Group::Client(1)),
            start_second_of(10, Group::Client(1)),
            start_second_of(20, Group::Unaskable),
            start_second_of(30, Group::Unaskable),
            start_second_of(40, Group::Client(1)),
        );
        assert_eq!(starts, (0, 0, 1, 1, 2));
    }
}
