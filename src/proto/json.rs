//! Protobuf's canonical JSON, with default values written out.

use std::sync::LazyLock;

use prost::Name;
use prost_reflect::{DescriptorPool, DynamicMessage, MessageDescriptor, SerializeOptions};
use serde::ser::Error;

/// Describes the fields of one of our messages.
pub fn descriptor<M: Name>() -> Option<MessageDescriptor> {
    static POOL: LazyLock<Option<DescriptorPool>> =
        LazyLock::new(|| DescriptorPool::decode(super::servers::DESCRIPTORS).ok());
    POOL.as_ref()?.get_message_by_name(&M::full_name())
}

/// Encodes a message as JSON on one line.
pub fn encode<M: Name>(message: &M) -> serde_json::Result<String> {
    let descriptor = descriptor::<M>().ok_or_else(|| Error::custom("no such message"))?;
    let dynamic = DynamicMessage::decode(descriptor, message.encode_to_vec().as_slice()).map_err(Error::custom)?;
    let mut serializer = serde_json::Serializer::new(Vec::new());
    dynamic.serialize_with_options(&mut serializer, &SerializeOptions::new().skip_default_fields(false))?;
    String::from_utf8(serializer.into_inner()).map_err(Error::custom)
}
