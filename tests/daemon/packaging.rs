//! What the files in `packaging/` count on.

use crate::support::*;

const DOCKERFILE: &str = include_str!("../../packaging/Dockerfile");

#[test]
fn the_image_has_the_tag_that_the_manifest_runs() {
    let tag = concat!("shichen:", env!("CARGO_PKG_VERSION"));
    assert!(DOCKERFILE.contains(&format!("-t {tag} ")));
    assert!(include_str!("../../packaging/kubernetes.yaml").contains(&format!("image: {tag}\n")));
}

#[tokio::test]
async fn the_images_address_gives_way_to_a_mounted_config() {
    let variable = DOCKERFILE.split([' ', '=']).find(|word| word.ends_with("SERVER__LISTEN")).unwrap();
    for is_configured in [false, true] {
        let mut folder = Folder::new("");
        let [of_image, of_config] = [Folder::new("").host, folder.host].map(|host| format!("{host}:"));
        folder.unset("SHICHEN__SERVER__LISTEN");
        folder.set(variable, &format!("{of_image}0"));
        if is_configured {
            folder.write("shichen.toml", format!("server.listen = '{of_config}0'"));
        }
        assert!(folder.serve().await.public.starts_with(if is_configured { &of_config } else { &of_image }));
    }
}
