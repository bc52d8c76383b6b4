//! Who has subscribed to what. Redis calls a topic a channel, but we have a use for that word.

use std::collections::HashMap;
use std::sync::Arc;

use crate::mailbox::Mailbox;
use crate::resp::Reply;

/// How far a subscriber may fall behind. It is Redis's default too.
const MAX_BEHIND: usize = 32 << 20;

#[derive(Default)]
pub struct Topics(HashMap<Vec<u8>, Vec<Arc<Mailbox>>>);

impl Topics {
    pub fn subscribe(&mut self, topic: &[u8], mailbox: &Arc<Mailbox>) {
        self.0.entry(topic.into()).or_default().push(mailbox.clone());
    }

    pub fn unsubscribe(&mut self, topic: &[u8], mailbox: &Arc<Mailbox>) {
        let Some(subscribers) = self.0.get_mut(topic) else { return };
        subscribers.retain(|other| !Arc::ptr_eq(other, mailbox));
        if subscribers.is_empty() {
            self.0.remove(topic);
        }
    }

    /// Returns how many subscribers there were.
    pub fn publish(&self, topic: &[u8], text: &[u8]) -> usize {
        let mut message = Vec::new();
        Reply::List(&[b"message", topic, text].map(Reply::Bytes)).write_to(&mut message);
        let subscribers = self.0.get(topic).map_or(&[][..], Vec::as_slice);
        subscribers.iter().for_each(|mailbox| mailbox.post(&message, MAX_BEHIND));
        subscribers.len()
    }
}
