export * from "./follower/index.js";
export * from "./element/index.js";
