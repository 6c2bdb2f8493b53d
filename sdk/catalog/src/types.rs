//! The fields that the records of operations have.

use crate::{
    Api, Body, Field, Flow, Kind, Location, Operation, Output, PageStyle, Paging, Scheme, SchemeKind, Shape, SignIn,
};

crate::load_structs! {
    Api { title, servers, schemes, default_security; user_agent: Api::BLANK.user_agent }
    Scheme { name, kind, sign_in }
    SignIn { browser, device, discovery, client_id, redirect_uri, scopes }
    Flow { start, token, refresh }
    Operation {
        id, method, path, summary, description, scope, security, oauth_scopes, server, accept, inputs, selector, body,
        output, paging, timeout, reads, destructive, replays, mints, anonymous, private, stream, reserved, reply_fields
    }
    Field { name, location, required, docs, shape }
    Shape { kind, nullable, min, max, above_min, below_max, pattern, format, default }
    Body { media_type, required, shape, part_types, form_styles, others }
    Paging { style, cursor, rows, next, more, size, total, links }
}

crate::load_enums! {
    SchemeKind { Bearer, Basic, Header(name), Query(name), Cookie(name), OAuth2 { client_credentials, password } }
    Location { Path, Query, JoinedQuery(separator), DeepQuery, Header, Cookie, Body, Within(key) }
    Kind {
        Any, Boolean, Integer, Number, String, Enum(values), List(item), Map(item), Object { fields, closed },
        Either(members), Named(shape)
    }
    Output { Empty, Json, Text, Bytes, Events, Lines }
    PageStyle { Cursor, LastRow, Offset, Number(first), Link }
}
