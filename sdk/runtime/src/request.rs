//! The methods that every generated request builder shares.
//!
//! No `async` block is generated: each would be a type of its own, which the compiler checks and lays out.

use futures_util::FutureExt;

use crate::{BoxFuture, Bytes, Call, Client, Events, Reply, Result};

type Sent<T> = BoxFuture<'static, Result<T>>;

/// Sends `call`, and gives the reply as it is.
pub fn raw(client: Client, call: Call) -> Sent<Reply> {
    Box::pin(async move { client.execute(&call).await })
}

/// Sends `call`, and gives what `read` makes of the reply.
pub fn send<T: 'static>(client: Client, call: Call, read: fn(Reply) -> Result<T>) -> Sent<T> {
    Box::pin(raw(client, call).map(move |reply| read(reply?)))
}

/// Sends `call`, and gives the reply's text.
pub fn text(client: Client, call: Call) -> Sent<String> {
    send(client, call, |reply| Ok(reply.text().into()))
}

/// Sends `call`, and gives the reply's body.
pub fn bytes(client: Client, call: Call) -> Sent<Bytes> {
    send(client, call, |reply| Ok(reply.body))
}

/// Sends `call`, and gives the events as they come.
pub fn events(client: Client, call: Call) -> Sent<Events> {
    Box::pin(async move { client.open(&call).await.map(Events::from) })
}

/// Gives a builder with `client` and `call` fields its per-call options, and makes it awaitable.
#[doc(hidden)]
#[macro_export]
macro_rules! request {
    ($name:ident, Json, $output:ty) => {
        $crate::request!($name, $output, |client, call| $crate::request::send(client, call, |reply| reply.decode()));
    };
    ($name:ident, Empty) => {
        $crate::request!($name, (), |client, call| $crate::request::send(client, call, |_| Ok(())));
    };
    ($name:ident, Reply) => {
        $crate::request!($name, $crate::Reply, |client, call| $crate::request::raw(client, call));
    };
    ($name:ident, Text) => {
        $crate::request!($name, ::std::string::String, |client, call| $crate::request::text(client, call));
    };
    ($name:ident, Bytes) => {
        $crate::request!($name, $crate::Bytes, |client, call| $crate::request::bytes(client, call));
    };
    ($name:ident, Events) => {
        $crate::request!($name, $crate::Events, |client, call| $crate::request::events(client, call));
    };
    ($name:ident, $output:ty, |$client:ident, $call:ident| $send:expr) => {
        impl $name {
            /// Limits each wait for the server during this call.
            #[inline]
            pub fn with_timeout(mut self, timeout: ::std::time::Duration) -> Self {
                self.call.set_timeout(timeout);
                self
            }

            /// Sets how often this call is tried again, where that is safe.
            #[inline]
            pub fn with_retries(mut self, retries: u32) -> Self {
                self.call.set_retries(retries);
                self
            }

            /// Limits the whole call: every attempt, the pauses between them, and reading the reply.
            #[inline]
            pub fn with_deadline(mut self, deadline: ::std::time::Duration) -> Self {
                self.call.set_deadline(deadline);
                self
            }

            /// Adds a header to this call, such as your own `Idempotency-Key`.
            #[inline]
            pub fn with_header(mut self, name: &str, value: &str) -> Self {
                self.call.set_header(name, value);
                self
            }

            /// Sets an input by its wire name. One that the contract lacks goes in the body, or a read's query.
            #[inline]
            pub fn with_field(mut self, name: &str, value: impl $crate::serde::Serialize) -> Self {
                self.call.set(name, value);
                self
            }

            /// The untyped call, to inspect or to send yourself.
            #[inline]
            pub fn into_call(self) -> $crate::Call {
                self.call
            }

            /// Sends the request and gives the status, headers and bytes without decoding them.
            #[inline]
            pub fn raw(self) -> $crate::BoxFuture<'static, $crate::Result<$crate::Reply>> {
                $crate::request::raw(self.client, self.call)
            }
        }

        impl ::std::future::IntoFuture for $name {
            type Output = $crate::Result<$output>;
            type IntoFuture = $crate::BoxFuture<'static, Self::Output>;

            #[inline]
            fn into_future(self) -> Self::IntoFuture {
                let Self { client: $client, call: $call } = self;
                $send
            }
        }
    };
}
