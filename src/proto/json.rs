//! Protobuf's canonical JSON, with default values written out.

use std::sync::LazyLock;

use prost::{Message, Name};
use prost_reflect::{DescriptorPool, DynamicMessage, MessageDescriptor, MethodDescriptor, SerializeOptions};
use serde::ser::Error;

static POOL: LazyLock<Option<DescriptorPool>> =
    LazyLock::new(|| DescriptorPool::decode(super::servers::DESCRIPTORS).ok());

/// Describes the fields of one of our messages.
pub fn descriptor<M: Name>() -> Option<MessageDescriptor> {
    POOL.as_ref()?.get_message_by_name(&M::full_name())
}

/// Describes the method at a path such as `/shichen.v1.AdminService/Hold`.
pub fn method(path: &str) -> Option<MethodDescriptor> {
    let (service, name) = path.strip_prefix('/')?.split_once('/')?;
    POOL.as_ref()?.get_service_by_name(service)?.methods().find(|method| method.name() == name)
}

/// Encodes a message as JSON on one line.
pub fn encode<M: Name>(message: &M) -> serde_json::Result<String> {
    from_protobuf(descriptor::<M>().ok_or_else(|| Error::custom("no such message"))?, &message.encode_to_vec())
}

pub fn from_protobuf(descriptor: MessageDescriptor, protobuf: &[u8]) -> serde_json::Result<String> {
    let dynamic = DynamicMessage::decode(descriptor, protobuf).map_err(Error::custom)?;
    let mut serializer = serde_json::Serializer::new(Vec::new());
    dynamic.serialize_with_options(&mut serializer, &SerializeOptions::new().skip_default_fields(false))?;
    String::from_utf8(serializer.into_inner()).map_err(Error::custom)
}

/// An unknown field is refused, since ignoring `"wrold"` would send a command to the default world.
pub fn to_protobuf(descriptor: MessageDescriptor, json: &[u8]) -> serde_json::Result<Vec<u8>> {
    let mut deserializer =
        serde_json::Deserializer::from_slice(json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json));
    let mut track = serde_path_to_error::Track::new();
    let tracked = serde_path_to_error::Deserializer::new(&mut deserializer, &mut track);
    let message = DynamicMessage::deserialize(descriptor, tracked)
        .map_err(|error| Error::custom(serde_path_to_error::Error::new(track.path(), error)))?;
    deserializer.end().map(|()| message.encode_to_vec())
}
