use spirefly_shader::Environment;
use spirefly_shader::build::{BuildError, Shaders};

fn main() -> Result<(), BuildError> {
    Shaders::in_folder("shaders").configure(|_, options| options.environment(Environment::VULKAN_1_3)).compile()
}
