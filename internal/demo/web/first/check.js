function check() { return {fine: true, message: ""} }
